/* The functions that take a varying number of values or names. */

#include "runtime.h"

/* Declares `values`, with the `count` that follow `last`. */
#define GATHER(count, last)                                                                                            \
    VALUE values[(count) > 0 ? (count) : 1];                                                                           \
    va_list list;                                                                                                      \
    va_start(list, last);                                                                                              \
    values[0] = Qnil;                                                                                                  \
    for (long at = 0; at < (count); at++) values[at] = va_arg(list, VALUE);                                            \
    va_end(list)

VALUE rb_funcall(VALUE receiver, ID name, int count, ...) {
    GATHER(count, count);
    return rb_funcallv(receiver, name, count, values);
}

VALUE rb_yield_values(int count, ...) {
    GATHER(count, count);
    return rb_yield_values2(count, values);
}

VALUE rb_ary_new_from_args(long count, ...) {
    GATHER(count, count);
    return rb_ary_new_from_values(count, values);
}

VALUE rb_struct_new(VALUE klass, ...) {
    int count = RARRAY_LENINT(rb_struct_s_members(klass));
    GATHER(count, klass);
    return rb_class_new_instance(count, values, klass);
}

/* Declares `members`, an Array of the Symbols for the names that follow `last`. */
#define GATHER_MEMBERS(last)                                                                                           \
    VALUE members = rb_ary_new();                                                                                      \
    va_list list;                                                                                                      \
    va_start(list, last);                                                                                              \
    for (const char *member; (member = va_arg(list, const char *));) rb_ary_push(members, ID2SYM(rb_intern(member)));  \
    va_end(list)

VALUE rb_struct_define(const char *name, ...) {
    GATHER_MEMBERS(name);
    return lazuli_struct_define(name, members);
}

VALUE rb_struct_define_under(VALUE outer, const char *name, ...) {
    GATHER_MEMBERS(name);
    VALUE klass = lazuli_struct_define(NULL, members);
    rb_define_const(outer, name, klass);
    return klass;
}

VALUE rb_data_define(VALUE superclass, ...) {
    GATHER_MEMBERS(superclass);
    return lazuli_data_define(superclass, members);
}

VALUE(rb_rescue2)(lazuli_function body, VALUE data, lazuli_function handler, VALUE handler_data, ...) {
    VALUE classes[32];
    int count = 0;
    va_list list;
    va_start(list, handler_data);
    while (count < 32 && (classes[count] = va_arg(list, VALUE))) count++;
    va_end(list);
    return lazuli_rescue(body, data, handler, handler_data, count, classes);
}

struct parameters {
    int leading, optional, trailing;
    bool has_rest, has_keywords, has_block;
};

static int take_digit(const char **format) { return rb_isdigit(**format) ? *(*format)++ - '0' : 0; }

static bool take_sign(const char **format, char sign) { return **format == sign && (*format)++; }

static struct parameters parse_parameters(const char *format) {
    const char *rest = format;
    struct parameters parsed;
    parsed.leading = take_digit(&rest);
    parsed.optional = take_digit(&rest);
    parsed.has_rest = take_sign(&rest, '*');
    parsed.trailing = take_digit(&rest);
    parsed.has_keywords = take_sign(&rest, ':');
    parsed.has_block = take_sign(&rest, '&');
    if (*rest) rb_fatal("bad scan arg format: %s", format);
    return parsed;
}

static void assign_next(va_list *variables, VALUE value) {
    VALUE *variable = va_arg(*variables, VALUE *);
    if (variable) *variable = value;
}

static bool ends_in_keywords(int mode, VALUE last) {
    if (mode == RB_SCAN_ARGS_PASS_CALLED_KEYWORDS && !rb_keyword_given_p()) return false;
    return RB_TYPE_P(last, T_HASH);
}

static int scan(int mode, int argc, const VALUE *argv, const char *format, va_list *variables) {
    struct parameters wanted = parse_parameters(format);
    VALUE keywords = Qnil;
    if (wanted.has_keywords && argc > 0 && ends_in_keywords(mode, argv[argc - 1])) keywords = rb_hash_dup(argv[--argc]);

    int required = wanted.leading + wanted.trailing, at = 0;
    rb_check_arity(argc, required, wanted.has_rest ? UNLIMITED_ARGUMENTS : required + wanted.optional);
    int first_trailing = argc - wanted.trailing;
    for (int left = wanted.leading + wanted.optional; left > 0; left--) {
        assign_next(variables, at < first_trailing ? argv[at++] : Qnil);
    }
    if (wanted.has_rest) assign_next(variables, rb_ary_new_from_values(first_trailing - at, argv + at));
    for (at = first_trailing; at < argc; at++) assign_next(variables, argv[at]);
    if (wanted.has_keywords) assign_next(variables, keywords);
    if (wanted.has_block) assign_next(variables, rb_block_given_p() ? rb_block_proc() : Qnil);
    return argc;
}

int rb_scan_args(int argc, const VALUE *argv, const char *format, ...) {
    va_list variables;
    va_start(variables, format);
    argc = scan(RB_SCAN_ARGS_PASS_CALLED_KEYWORDS, argc, argv, format, &variables);
    va_end(variables);
    return argc;
}

int rb_scan_args_kw(int keywords, int argc, const VALUE *argv, const char *format, ...) {
    va_list variables;
    va_start(variables, format);
    argc = scan(keywords, argc, argv, format, &variables);
    va_end(variables);
    return argc;
}
