/* Formatting as `printf` does, with PRIsVALUE for Ruby's values, and the errors and warnings that take a format. */

#include "runtime.h"

struct directive {
    char flags[8];
    /* A negative precision is none. */
    int width, precision;
    bool is_wide, is_long_double;
    char length[3];
    char conversion;
};

static int take_number(const char **format, va_list *arguments) {
    if (**format == '*') return (*format)++, va_arg(*arguments, int);
    int number = 0;
    while (rb_isdigit(**format)) number = 10 * number + (*(*format)++ - '0');
    return number;
}

static void take_span(const char **format, const char *accepted, char *out, size_t size) {
    size_t length = strspn(*format, accepted);
    memcpy(out, *format, length < size ? length : size - 1);
    *format += length;
}

/* `format` is just past the percent sign. */
static struct directive take_directive(const char **format, va_list *arguments) {
    struct directive directive = {.precision = -1};
    take_span(format, "-+ #0'", directive.flags, sizeof directive.flags);
    directive.width = take_number(format, arguments);
    if (**format == '.') (*format)++, directive.precision = take_number(format, arguments);
    take_span(format, "hlqLjzt", directive.length, sizeof directive.length);
    directive.is_wide = strpbrk(directive.length, "lqjzt");
    directive.is_long_double = directive.length[0] == 'L';
    if (**format) directive.conversion = *(*format)++;
    return directive;
}

static void pad(VALUE out, long count) {
    while (count-- > 0) rb_str_cat(out, " ", 1);
}

static void put_value(VALUE out, const struct directive *directive, VALUE value) {
    VALUE text = strchr(directive->flags, '+') ? rb_inspect(value) : rb_obj_as_string(value);
    if (directive->precision >= 0) text = rb_str_subseq(text, 0, directive->precision);
    long padding = labs(directive->width) - RSTRING_LEN(text);
    bool is_left_aligned = directive->width < 0 || strchr(directive->flags, '-');
    if (!is_left_aligned) pad(out, padding);
    lazuli_append_formatted(out, text);
    if (is_left_aligned) pad(out, padding);
}

/* Appends what the C library makes of a format. */
static void put_printed(VALUE out, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    if (length > 0) {
        long start = RSTRING_LEN(out);
        rb_str_modify_expand(out, length > start ? length : start);
        vsnprintf(RSTRING_PTR(out) + start, (size_t)length + 1, format, again);
        rb_str_set_len(out, start + length);
    }
    va_end(again);
    va_end(arguments);
}

static void put_plain(VALUE out, const struct directive *directive, va_list *arguments) {
    char format[24];
    snprintf(format, sizeof format, "%%%s*.*%s%c", directive->flags, directive->length, directive->conversion);
#define PUT(type) put_printed(out, format, directive->width, directive->precision, va_arg(*arguments, type))
    if (directive->conversion == '%' || !directive->conversion) {
        rb_str_cat(out, "%", 1);
    } else if (strchr("sp", directive->conversion)) {
        PUT(void *);
    } else if (strchr("aAeEfFgG", directive->conversion)) {
        directive->is_long_double ? PUT(long double) : PUT(double); // NOLINT(bugprone-branch-clone): the types differ
    } else if (strchr("cdiouxX", directive->conversion)) {
        directive->is_wide ? PUT(long) : PUT(int); // NOLINT(bugprone-branch-clone): as above
    } else {
        rb_str_cat(out, &directive->conversion, 1);
    }
}

VALUE rb_str_vcatf(VALUE string, const char *format, va_list given) {
    va_list arguments;
    va_copy(arguments, given);
    StringValue(string);
    while (*format) {
        size_t length = strcspn(format, "%");
        rb_str_cat(string, format, (long)length);
        format += length;
        if (!*format) break;
        format++;
        struct directive directive = take_directive(&format, &arguments);
        if (directive.is_wide && directive.conversion == 'i' && *format == '\v') {
            format++;
            put_value(string, &directive, va_arg(arguments, VALUE));
        } else {
            put_plain(string, &directive, &arguments);
        }
    }
    va_end(arguments);
    return string;
}

VALUE rb_enc_vsprintf(rb_encoding *encoding, const char *format, va_list arguments) {
    return rb_str_vcatf(rb_enc_str_new(NULL, 0, encoding), format, arguments);
}

VALUE rb_vsprintf(const char *format, va_list arguments) { return rb_enc_vsprintf(NULL, format, arguments); }

/* Appends the calling function's `format` to `string`, and gives that. */
#define FORMATTED_INTO(string)                                                                                         \
    __extension__({                                                                                                    \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        VALUE formatted = rb_str_vcatf(string, format, arguments);                                                     \
        va_end(arguments);                                                                                             \
        formatted;                                                                                                     \
    })
#define FORMATTED() FORMATTED_INTO(rb_str_new(NULL, 0))

VALUE rb_sprintf(const char *format, ...) { return FORMATTED(); }

VALUE rb_str_catf(VALUE string, const char *format, ...) { return FORMATTED_INTO(string); }

VALUE rb_enc_sprintf(rb_encoding *encoding, const char *format, ...) {
    return FORMATTED_INTO(rb_enc_str_new(NULL, 0, encoding));
}

void rb_raise(VALUE klass, const char *format, ...) { rb_exc_raise(rb_exc_new_str(klass, FORMATTED())); }

void rb_enc_raise(rb_encoding *encoding, VALUE klass, const char *format, ...) {
    rb_exc_raise(rb_exc_new_str(klass, FORMATTED_INTO(rb_enc_str_new(NULL, 0, encoding))));
}

void rb_fatal(const char *format, ...) { rb_exc_raise(rb_exc_new_str(rb_eFatal, FORMATTED())); }

void rb_loaderror(const char *format, ...) { rb_exc_raise(rb_exc_new_str(rb_eLoadError, FORMATTED())); }

void rb_name_error(ID name, const char *format, ...) {
    VALUE parts[] = {FORMATTED(), ID2SYM(name)};
    rb_exc_raise(rb_class_new_instance(2, parts, rb_eNameError));
}

void rb_frozen_error_raise(VALUE receiver, const char *format, ...) { lazuli_raise_frozen(receiver, FORMATTED()); }

/* It may be called on any thread and in a collection, so it uses nothing of Ruby. */
void rb_bug(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("[BUG] in a C extension: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void rb_sys_fail(const char *message) { rb_syserr_fail(errno, message); }

void rb_sys_fail_str(VALUE message) { rb_syserr_fail_str(errno, message); }

void rb_warn(const char *format, ...) { lazuli_warn(RB_WARN_CATEGORY_NONE, false, FORMATTED()); }

void rb_warning(const char *format, ...) { lazuli_warn(RB_WARN_CATEGORY_NONE, true, FORMATTED()); }

void rb_category_warn(rb_warning_category_t category, const char *format, ...) {
    lazuli_warn((int)category, false, FORMATTED());
}

void rb_category_warning(rb_warning_category_t category, const char *format, ...) {
    lazuli_warn((int)category, true, FORMATTED());
}

VALUE rb_f_notimplement(int argc, const VALUE *argv, VALUE self, VALUE marker) {
    (void)argc, (void)argv, (void)self, (void)marker;
    rb_notimplement();
}
