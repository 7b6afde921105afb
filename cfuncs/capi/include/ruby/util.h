/* Stand-ins for functions of the C library. */
#ifndef RUBY_UTIL_H
#define RUBY_UTIL_H 1

#include "ruby/ruby.h"

RUBY_SYMBOL_EXPORT_BEGIN
char *ruby_strdup(const char *text);
/* Whatever the locale, and with no words for infinity or NaN. */
double ruby_strtod(const char *text, char **end);
unsigned long ruby_scan_hex(const char *text, size_t most, size_t *used);
unsigned long ruby_scan_oct(const char *text, size_t most, size_t *used);
RUBY_SYMBOL_EXPORT_END

#undef strdup
#define strdup ruby_strdup
#undef strtod
#define strtod ruby_strtod
#define scan_hex ruby_scan_hex
#define scan_oct ruby_scan_oct
#define ruby_qsort qsort_r
#define DECIMAL_SIZE_OF_BITS(bits) (((bits)*3010 + 9998) / 9999)

#endif
