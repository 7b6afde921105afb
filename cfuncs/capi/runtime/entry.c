/* Entering C code. */

#include "runtime.h"

/* The reserved return value. */
#define THROWN ((VALUE)0x34)
/* What a method can count on, besides the reserve that every builtin has. */
#define STACK_BYTES (128 << 10)
#define MOST_COPIED 16

struct frame *current_frame;
static uintptr_t address_offset;
static const volatile uintptr_t *stack_limit;
static VALUE (*call_slowly)(VALUE, const VALUE *, size_t, void *, VALUE);

void unwind(struct frame *frame) { JUMP(frame->jump, 1); }

/* The types of so many words, and so many of the words at `values`. */
#define TYPES_0
#define WORDS_0
#define TYPES_1 TYPES_0, VALUE
#define WORDS_1 WORDS_0, values[0]
#define TYPES_2 TYPES_1, VALUE
#define WORDS_2 WORDS_1, values[1]
#define TYPES_3 TYPES_2, VALUE
#define WORDS_3 WORDS_2, values[2]
#define TYPES_4 TYPES_3, VALUE
#define WORDS_4 WORDS_3, values[3]
#define TYPES_5 TYPES_4, VALUE
#define WORDS_5 WORDS_4, values[4]
#define TYPES_6 TYPES_5, VALUE
#define WORDS_6 WORDS_5, values[5]
#define TYPES_7 TYPES_6, VALUE
#define WORDS_7 WORDS_6, values[6]
#define TYPES_8 TYPES_7, VALUE
#define WORDS_8 WORDS_7, values[7]
#define TYPES_9 TYPES_8, VALUE
#define WORDS_9 WORDS_8, values[8]
#define TYPES_10 TYPES_9, VALUE
#define WORDS_10 WORDS_9, values[9]
#define TYPES_11 TYPES_10, VALUE
#define WORDS_11 WORDS_10, values[10]
#define TYPES_12 TYPES_11, VALUE
#define WORDS_12 WORDS_11, values[11]
#define TYPES_13 TYPES_12, VALUE
#define WORDS_13 WORDS_12, values[12]
#define TYPES_14 TYPES_13, VALUE
#define WORDS_14 WORDS_13, values[13]
#define TYPES_15 TYPES_14, VALUE
#define WORDS_15 WORDS_14, values[14]
#define EACH_ARITY(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define APPLY(arity, function, first) ((VALUE(*)(VALUE TYPES_##arity))(function))(first WORDS_##arity)

static VALUE apply(lazuli_function function, const VALUE *words, size_t count) {
    if (count == 0) return ((VALUE(*)(void))function)();
    const VALUE *values = words + 1;
    switch (count - 1) {
#define APPLY_CASE(arity)                                                                                              \
    case arity:                                                                                                        \
        return APPLY(arity, function, words[0]);
        EACH_ARITY(APPLY_CASE)
    default:
        abort();
    }
}

/* Calls a function of up to 16 words. It is false if that has ended in a jump. */
RUBY_FUNC_EXPORTED bool lazuli_enter(struct call *call, lazuli_function function, const VALUE *words, size_t count,
                                     VALUE *result) {
    struct frame frame;
    frame.call = call;
    current_frame = &frame;
    if (SET_JUMP(frame.jump)) return false;
    *result = apply(function, words, count);
    return true;
}

/* A method's entry follows Lazuli's convention for builtins, so compiled code calls it as it does any other. The upper
 * half of `count` has flags. */
#define ENTRY(name, is_usual, prepare, run)                                                                            \
    static VALUE name(void *context, VALUE self, const VALUE *values, size_t count, void *block, VALUE method) {       \
        struct call call;                                                                                              \
        struct frame frame;                                                                                            \
        (void)context;                                                                                                 \
        if (RB_UNLIKELY(!(is_usual) || (uintptr_t)&frame - STACK_BYTES < *stack_limit)) {                              \
            return call_slowly(self, values, count, block, method);                                                    \
        }                                                                                                              \
        lazuli_function function = (lazuli_function)RB_FIX2LONG(*(const VALUE *)(method + address_offset));            \
        prepare;                                                                                                       \
        call.self = self, call.block = block, call.method = method, call.count = count, call.caught = Qfalse;          \
        frame.call = &call;                                                                                            \
        current_frame = &frame;                                                                                        \
        if (SET_JUMP(frame.jump)) return THROWN;                                                                       \
        return run;                                                                                                    \
    }

#define FIXED_ENTRY(arity) ENTRY(enter_##arity, (uint32_t)count == (arity), (void)0, APPLY(arity, function, self))
EACH_ARITY(FIXED_ENTRY)

/* The function may write to its arguments, so it gets a copy. */
ENTRY(enter_with_list, (uint32_t)count <= MOST_COPIED, VALUE copy[MOST_COPIED];
      for (uint32_t at = 0; at < (uint32_t)count; at++) copy[at] = values[at],
      ((VALUE(*)(int, VALUE *, VALUE))function)((int)count, copy, self))

static VALUE enter_with_array(void *context, VALUE self, const VALUE *values, size_t count, void *block, VALUE method) {
    (void)context;
    return call_slowly(self, values, count, block, method);
}

/* Gives the entries for each arity from -2 to 15. */
RUBY_FUNC_EXPORTED const lazuli_function *lazuli_start(const struct host *host) {
#define LISTED_ENTRY(arity) LAZULI_FUNCTION(enter_##arity),
    static const lazuli_function entries[] = {
        LAZULI_FUNCTION(enter_with_array),
        LAZULI_FUNCTION(enter_with_list),
        EACH_ARITY(LISTED_ENTRY)
    };
    address_offset = host->address_offset;
    stack_limit = host->stack_limit;
    call_slowly = host->call_slowly;
    link_functions(host);
    return entries;
}
