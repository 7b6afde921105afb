/* Functions on C's own strings. */

#include <locale.h>

#include "runtime.h"
#include "ruby/util.h"

int rb_memcicmp(const void *left, const void *right, long length) {
    const unsigned char *first = left, *second = right;
    int difference = 0;
    while (length-- > 0 && difference == 0) difference = rb_tolower(*first++) - rb_tolower(*second++);
    return difference;
}

int st_locale_insensitive_strncasecmp(const char *left, const char *right, size_t most) {
    size_t length = strnlen(left, most);
    int difference = rb_memcicmp(left, right, (long)(length < most ? length + 1 : most));
    return (difference > 0) - (difference < 0);
}

int st_locale_insensitive_strcasecmp(const char *left, const char *right) {
    return st_locale_insensitive_strncasecmp(left, right, SIZE_MAX);
}

char *ruby_strdup(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(ruby_xmalloc(size), text, size);
}

double ruby_strtod(const char *text, char **end) {
    static locale_t plain;
    if (!plain) plain = newlocale(LC_ALL_MASK, "C", NULL);
    const char *digits = text + (*text == '+' || *text == '-');
    if (rb_isdigit(*digits) || *digits == '.') return strtod_l(text, end, plain);
    if (end) *end = (char *)text;
    return 0;
}

static unsigned long scan_digits(const char *text, size_t most, size_t *used, unsigned long base) {
    unsigned long number = 0;
    for (*used = 0; *used < most && rb_isxdigit(text[*used]); ++*used) {
        int digit = rb_isdigit(text[*used]) ? text[*used] - '0' : rb_tolower(text[*used]) - 'a' + 10;
        if ((unsigned long)digit >= base) break;
        number = number * base + (unsigned long)digit;
    }
    return number;
}

unsigned long ruby_scan_hex(const char *text, size_t most, size_t *used) { return scan_digits(text, most, used, 16); }

unsigned long ruby_scan_oct(const char *text, size_t most, size_t *used) { return scan_digits(text, most, used, 8); }
