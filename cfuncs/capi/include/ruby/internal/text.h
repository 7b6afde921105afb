/* Strings, Symbols and characters. */

static inline char *RSTRING_PTR(VALUE string) {
    char *bytes = lazuli_string_bytes(string);
    if (RB_UNLIKELY(!bytes)) rb_unexpected_type(string, T_STRING);
    return bytes;
}

static inline long RSTRING_LEN(VALUE string) {
    long length = lazuli_string_length(string);
    if (RB_UNLIKELY(length < 0)) rb_unexpected_type(string, T_STRING);
    return length;
}

static inline char *RSTRING_END(VALUE string) { return RSTRING_PTR(string) + RSTRING_LEN(string); }

/* Extensions test for these as macros. */
#define RSTRING_PTR RSTRING_PTR
#define RSTRING_LEN RSTRING_LEN
#define RSTRING_END RSTRING_END
#define RSTRING_LENINT(string) rb_long2int(RSTRING_LEN(string))
#define RSTRING_GETMEM(string, bytes, length) ((bytes) = RSTRING_PTR(string), (length) = RSTRING_LEN(string))

#define StringValue(variable) rb_string_value(&(variable))
#define StringValuePtr(variable) rb_string_value_ptr(&(variable))
#define StringValueCStr(variable) rb_string_value_cstr(&(variable))
#define SafeStringValue StringValue
#define ExportStringValue(variable) ((variable) = rb_str_export(StringValue(variable)))
#define FilePathValue(variable) (RB_GC_GUARD(variable) = rb_get_path(variable))
#define FilePathStringValue FilePathValue

#define rb_strlen_lit(literal) (sizeof(literal "") - 1)
#define rb_str_new_lit(literal) rb_str_new(literal, rb_strlen_lit(literal))
#define rb_usascii_str_new_lit(literal) rb_usascii_str_new(literal, rb_strlen_lit(literal))
#define rb_utf8_str_new_lit(literal) rb_utf8_str_new(literal, rb_strlen_lit(literal))
#define rb_str_new_literal rb_str_new_lit
#define rb_usascii_str_new_literal rb_usascii_str_new_lit
#define rb_utf8_str_new_literal rb_utf8_str_new_lit
#define rb_str_new2 rb_str_new_cstr
#define rb_str_new3 rb_str_new_shared
#define rb_str_new4 rb_str_new_frozen
#define rb_str_new5 rb_str_new_with_class
#define rb_usascii_str_new2 rb_usascii_str_new_cstr
#define rb_str_buf_new2 rb_str_buf_new_cstr
#define rb_str_cat2 rb_str_cat_cstr
#define rb_str_buf_cat2 rb_str_cat_cstr
#define rb_str_tmp_new(length) rb_str_new(NULL, length)
#define rb_str_free(string) ((void)(string))

PRINTF_ARGS(VALUE rb_sprintf(const char *format, ...), 1, 2);
PRINTF_ARGS(VALUE rb_str_catf(VALUE string, const char *format, ...), 2, 3);
PRINTF_ARGS(VALUE rb_enc_sprintf(rb_encoding *encoding, const char *format, ...), 2, 3);
VALUE rb_vsprintf(const char *format, va_list arguments);
VALUE rb_str_vcatf(VALUE string, const char *format, va_list arguments);
VALUE rb_enc_vsprintf(rb_encoding *encoding, const char *format, va_list arguments);
#define ruby_snprintf snprintf
#define ruby_vsnprintf vsnprintf

static inline ID lazuli_intern_once(ID *cache, const char *name) {
    return *cache ? *cache : (*cache = rb_intern(name));
}

/* A literal is looked up once for each place. */
#define rb_intern(name)                                                                                                \
    (__builtin_constant_p(name) ? __extension__({                                                                      \
        static ID lazuli_cached_id;                                                                                    \
        lazuli_intern_once(&lazuli_cached_id, name);                                                                   \
    })                                                                                                                 \
                                : (rb_intern)(name))
#define rb_intern_const(name) (rb_intern)(name)
#define CONST_ID(variable, name) ((variable) = rb_intern(name))
#define RUBY_CONST_ID CONST_ID
#define RB_ID2SYM rb_id2sym
#define RB_SYM2ID rb_sym2id
#define ID2SYM rb_id2sym
#define SYM2ID rb_sym2id

static inline int rb_isascii(int c) { return c >= 0 && c < 128; }
static inline int rb_isupper(int c) { return c >= 'A' && c <= 'Z'; }
static inline int rb_islower(int c) { return c >= 'a' && c <= 'z'; }
static inline int rb_isalpha(int c) { return rb_isupper(c) || rb_islower(c); }
static inline int rb_isdigit(int c) { return c >= '0' && c <= '9'; }
static inline int rb_isalnum(int c) { return rb_isalpha(c) || rb_isdigit(c); }
static inline int rb_isblank(int c) { return c == ' ' || c == '\t'; }
static inline int rb_isspace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline int rb_isprint(int c) { return c >= ' ' && c <= '~'; }
static inline int rb_isgraph(int c) { return rb_isprint(c) && c != ' '; }
static inline int rb_iscntrl(int c) { return rb_isascii(c) && !rb_isprint(c); }
static inline int rb_ispunct(int c) { return rb_isgraph(c) && !rb_isalnum(c); }
static inline int rb_tolower(int c) { return rb_isupper(c) ? c - 'A' + 'a' : c; }
static inline int rb_toupper(int c) { return rb_islower(c) ? c - 'a' + 'A' : c; }
static inline int rb_isxdigit(int c) { return rb_isdigit(c) || (rb_tolower(c) >= 'a' && rb_tolower(c) <= 'f'); }
#define ISASCII rb_isascii
#define ISUPPER rb_isupper
#define ISLOWER rb_islower
#define ISALPHA rb_isalpha
#define ISDIGIT rb_isdigit
#define ISALNUM rb_isalnum
#define ISBLANK rb_isblank
#define ISSPACE rb_isspace
#define ISPRINT rb_isprint
#define ISGRAPH rb_isgraph
#define ISCNTRL rb_iscntrl
#define ISPUNCT rb_ispunct
#define ISXDIGIT rb_isxdigit
#define TOLOWER rb_tolower
#define TOUPPER rb_toupper

/* These ignore the case of ASCII letters, whatever the locale. */
int rb_memcicmp(const void *left, const void *right, long length);
int st_locale_insensitive_strcasecmp(const char *left, const char *right);
int st_locale_insensitive_strncasecmp(const char *left, const char *right, size_t most);
#define st_strcasecmp st_locale_insensitive_strcasecmp
#define st_strncasecmp st_locale_insensitive_strncasecmp
#define STRCASECMP st_strcasecmp
#define STRNCASECMP st_strncasecmp
#define STRTOUL strtoul
#define ruby_strtoul strtoul

/* A MatchData is never used again for another match. */
#define rb_match_busy(match) ((void)(match))
#define RREGEXP_SRC lazuli_regexp_source
#define RREGEXP_SRC_PTR(regexp) RSTRING_PTR(RREGEXP_SRC(regexp))
#define RREGEXP_SRC_LEN(regexp) RSTRING_LEN(RREGEXP_SRC(regexp))
#define ONIG_OPTION_NONE 0
#define ONIG_OPTION_IGNORECASE 1
#define ONIG_OPTION_EXTEND 2
#define ONIG_OPTION_MULTILINE 4
