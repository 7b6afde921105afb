/* Calls, blocks, arguments and exceptions. */

#define RUBY_METHOD_FUNC(function) ((VALUE(*)(ANYARGS))LAZULI_FUNCTION(function))
#define RB_BLOCK_CALL_FUNC_STRICT 1
#define RUBY_BLOCK_CALL_FUNC_TAKES_BLOCKARG 1
#define RB_BLOCK_CALL_FUNC_ARGLIST(first, data) VALUE first, VALUE data, int argc, const VALUE *argv, VALUE blockarg
typedef VALUE rb_block_call_func(RB_BLOCK_CALL_FUNC_ARGLIST(first, data));
typedef rb_block_call_func *rb_block_call_func_t;
typedef VALUE rb_enumerator_size_func(VALUE receiver, VALUE arguments, VALUE enumerator);
typedef VALUE rb_gvar_getter_t(ID name, VALUE *data);
typedef void rb_gvar_setter_t(VALUE value, ID name, VALUE *data);

#define RB_NO_KEYWORDS 0
#define RB_PASS_KEYWORDS 1
#define RB_PASS_CALLED_KEYWORDS rb_keyword_given_p()
#define RB_SCAN_ARGS_PASS_CALLED_KEYWORDS 0
#define RB_SCAN_ARGS_KEYWORDS 1
#define RB_SCAN_ARGS_LAST_HASH_KEYWORDS 3
#define UNLIMITED_ARGUMENTS (-1)

VALUE rb_funcall(VALUE receiver, ID name, int count, ...);
VALUE rb_yield_values(int count, ...);
int rb_scan_args(int argc, const VALUE *argv, const char *format, ...);
int rb_scan_args_kw(int keywords, int argc, const VALUE *argv, const char *format, ...);
#define rb_funcall2 rb_funcallv
#define rb_funcall3 rb_funcallv_public

static inline int rb_check_arity(int argc, int least, int most) {
    if (argc < least || (most != UNLIMITED_ARGUMENTS && argc > most)) rb_error_arity(argc, least, most);
    return argc;
}
#define rb_check_arity rb_check_arity

#define SIZED_ENUMERATOR_KW(receiver, argc, argv, size, keywords)                                                      \
    rb_enumeratorize_with_size_kw(receiver, ID2SYM(rb_frame_this_func()), argc, argv, size, keywords)
#define SIZED_ENUMERATOR(receiver, argc, argv, size)                                                                   \
    SIZED_ENUMERATOR_KW(receiver, argc, argv, size, RB_PASS_CALLED_KEYWORDS)
#define RETURN_SIZED_ENUMERATOR_KW(receiver, argc, argv, size, keywords)                                               \
    do {                                                                                                               \
        if (!rb_block_given_p()) return SIZED_ENUMERATOR_KW(receiver, argc, argv, size, keywords);                     \
    } while (0)
#define RETURN_SIZED_ENUMERATOR(receiver, argc, argv, size)                                                            \
    RETURN_SIZED_ENUMERATOR_KW(receiver, argc, argv, size, RB_PASS_CALLED_KEYWORDS)
#define RETURN_ENUMERATOR_KW(receiver, argc, argv, keywords)                                                           \
    RETURN_SIZED_ENUMERATOR_KW(receiver, argc, argv, 0, keywords)
#define RETURN_ENUMERATOR(receiver, argc, argv) RETURN_SIZED_ENUMERATOR(receiver, argc, argv, 0)

typedef enum {
    RB_WARN_CATEGORY_NONE,
    RB_WARN_CATEGORY_DEPRECATED,
    RB_WARN_CATEGORY_EXPERIMENTAL,
    RB_WARN_CATEGORY_PERFORMANCE,
    RB_WARN_CATEGORY_STRICT_UNUSED_BLOCK
} rb_warning_category_t;

NORETURN(PRINTF_ARGS(void rb_raise(VALUE klass, const char *format, ...), 2, 3));
NORETURN(PRINTF_ARGS(void rb_enc_raise(rb_encoding *encoding, VALUE klass, const char *format, ...), 3, 4));
NORETURN(PRINTF_ARGS(void rb_fatal(const char *format, ...), 1, 2));
NORETURN(PRINTF_ARGS(void rb_bug(const char *format, ...), 1, 2));
NORETURN(PRINTF_ARGS(void rb_loaderror(const char *format, ...), 1, 2));
NORETURN(PRINTF_ARGS(void rb_name_error(ID name, const char *format, ...), 2, 3));
NORETURN(PRINTF_ARGS(void rb_frozen_error_raise(VALUE receiver, const char *format, ...), 2, 3));
NORETURN(void rb_sys_fail(const char *message));
NORETURN(void rb_sys_fail_str(VALUE message));
PRINTF_ARGS(void rb_warn(const char *format, ...), 1, 2);
PRINTF_ARGS(void rb_warning(const char *format, ...), 1, 2);
PRINTF_ARGS(void rb_category_warn(rb_warning_category_t category, const char *format, ...), 2, 3);
PRINTF_ARGS(void rb_category_warning(rb_warning_category_t category, const char *format, ...), 2, 3);
#define rb_mod_sys_fail(mixin, message) rb_mod_syserr_fail(mixin, errno, message)
#define rb_exc_new2 rb_exc_new_cstr
#define rb_exc_new3 rb_exc_new_str
#define rb_errno() errno
#define rb_errno_set(code) ((void)(errno = (code)))

/* The list of classes ends in 0. */
VALUE rb_rescue2(lazuli_function body, VALUE data, lazuli_function handler, VALUE handler_data, ...);
#define rb_rescue2(body, data, handler, ...)                                                                           \
    (rb_rescue2)(LAZULI_FUNCTION(body), data, LAZULI_FUNCTION(handler), __VA_ARGS__)

/* Given as a method's function, it leaves the method undefined. */
VALUE rb_f_notimplement(int argc, const VALUE *argv, VALUE self, VALUE marker);
