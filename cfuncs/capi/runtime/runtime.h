/* The part of the API that has to be C: whatever jumps, or takes a varying number of arguments.
 *
 * It is a shared library of its own, which exports the API and nothing else. An exception leaves C code by a jump to
 * the frame through which that code was entered, so it never crosses a frame of Rust or of compiled Ruby: a function of
 * the API that is written in Rust returns to a wrapper here, which jumps if it has failed. */
#ifndef LAZULI_RUNTIME_H
#define LAZULI_RUNTIME_H 1

#define LAZULI_RUNTIME 1
#include "ruby/fiber/scheduler.h"
#include "ruby/ractor.h"
#include "ruby/thread.h"

/* The compiler's own pair saves three words and calls nothing, but not every compiler has it for every processor. */
#ifdef __x86_64__
typedef void *jump_buffer[5];
#define SET_JUMP __builtin_setjmp
#define JUMP __builtin_longjmp
#else
#include <setjmp.h>
typedef jmp_buf jump_buffer;
#define SET_JUMP _setjmp
#define JUMP _longjmp
#endif

/* `Call` in src/call.rs. */
struct call {
    VALUE self;
    void *block;
    VALUE method;
    size_t count;
    VALUE caught;
    VALUE outer_error;
    VALUE iteration;
};

struct frame {
    jump_buffer jump;
    struct call *call;
};

/* `Host` in src/library.rs. */
struct host {
    const lazuli_function *functions;
    const VALUE *variables;
    const volatile uintptr_t *stack_limit;
    size_t address_offset;
    VALUE (*call_slowly)(VALUE self, const VALUE *values, size_t count, void *block, VALUE method);
};

/* The frame of the C code that is running. Each wrapper puts it back on its return, since other C code may have run
 * meanwhile, and on another fiber too. */
extern struct frame *current_frame;

NORETURN(void unwind(struct frame *frame));
void link_functions(const struct host *host);

static inline void resume(struct frame *frame, bool has_failed) {
    current_frame = frame;
    if (RB_UNLIKELY(has_failed)) unwind(frame);
}

#endif
