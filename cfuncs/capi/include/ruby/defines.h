/* The system's headers that extensions count on, and names for the compiler's attributes. */
#ifndef RUBY_DEFINES_H
#define RUBY_DEFINES_H 1

#include "ruby/config.h"
#ifdef RUBY_EXTCONF_H
#include RUBY_EXTCONF_H
#endif

#include <alloca.h>
#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#define RUBY
#define LAZULI_EXPORTED _Pragma("GCC visibility push(default)")
#ifdef __cplusplus
#define ANYARGS ...
#define RUBY_SYMBOL_EXPORT_BEGIN                                                                                       \
    extern "C" {                                                                                                       \
    LAZULI_EXPORTED
#define RUBY_SYMBOL_EXPORT_END                                                                                         \
    _Pragma("GCC visibility pop")                                                                                      \
    }
#else
#define ANYARGS
#define RUBY_SYMBOL_EXPORT_BEGIN LAZULI_EXPORTED
#define RUBY_SYMBOL_EXPORT_END _Pragma("GCC visibility pop")
#endif

#define RUBY_EXTERN extern
#define RUBY_FUNC_EXPORTED __attribute__((__visibility__("default"))) extern
#define RB_LIKELY(test) __builtin_expect(!!(test), 1)
#define RB_UNLIKELY(test) __builtin_expect(!!(test), 0)
#define RB_UNUSED_VAR(name) name __attribute__((__unused__))
#define RB_GNUC_EXTENSION __extension__
#define RB_THREAD_LOCAL_SPECIFIER __thread
#define RUBY_ALIGNAS(bytes) __attribute__((__aligned__(bytes)))
#define RUBY_ALIGNOF __alignof__

#define NORETURN(declaration) __attribute__((__noreturn__)) declaration
#define NOINLINE(declaration) __attribute__((__noinline__)) declaration
#define ALWAYS_INLINE(declaration) __attribute__((__always_inline__)) declaration
#define MAYBE_UNUSED(declaration) __attribute__((__unused__)) declaration
#define DEPRECATED(declaration) __attribute__((__deprecated__)) declaration
#define PUREFUNC(declaration) __attribute__((__pure__)) declaration
#define CONSTFUNC(declaration) __attribute__((__const__)) declaration
#define PRINTF_ARGS(declaration, at, first) __attribute__((__format__(__printf__, at, first))) declaration
#define PACKED_STRUCT(declaration) declaration __attribute__((__packed__))
#define PACKED_STRUCT_UNALIGNED(declaration) PACKED_STRUCT(declaration)
#define UNREACHABLE __builtin_unreachable()
#define UNREACHABLE_RETURN(value) __builtin_unreachable()
#define ASSUME(test) ((test) ? (void)0 : __builtin_unreachable())
#define STRINGIZE0(text) #text
#define STRINGIZE(text) STRINGIZE0(text)
#define _(parameters) parameters
#define __(parameters) parameters

#ifndef RUBY_DEBUG
#define RUBY_DEBUG 0
#endif
#define RUBY_ASSERT_ALWAYS(test, ...) ((test) ? (void)0 : rb_bug("%s:%d: %s is false", __FILE__, __LINE__, #test))
#if RUBY_DEBUG
#define RUBY_ASSERT RUBY_ASSERT_ALWAYS
#else
#define RUBY_ASSERT(...) ((void)0)
#endif

#ifndef TRUE
#define TRUE 1
#endif
#ifndef FALSE
#define FALSE 0
#endif

#define PRI_LL_PREFIX "ll"
#define PRI_SIZE_PREFIX "z"
#define PRI_VALUE_PREFIX "l"
#define PRIdVALUE "ld"
#define PRIuVALUE "lu"
#define PRIxVALUE "lx"
#define PRIdSIZE "zd"
#define PRIuSIZE "zu"
#define PRIxSIZE "zx"
#define PRIdPTRDIFF "td"
/* To the compiler's check of formats this is a number. `rb_sprintf` knows it by its last character. */
#define PRIsVALUE "li\v"

#endif
