/* Encodings. */
#ifndef RUBY_ENCODING_H
#define RUBY_ENCODING_H 1

#include "ruby/ruby.h"

typedef unsigned char OnigUChar;
typedef unsigned int OnigCodePoint;
typedef rb_encoding *OnigEncoding;
#define ONIGENC_CODE_TO_MBC_MAXLEN 7
#define ONIGENC_GET_CASE_FOLD_CODES_MAX_NUM 13
#define ONIGENC_MBC_CASE_FOLD_MAXLEN 18
#define ONIGENC_CASE_FOLD (1 << 19)
#define ONIGENC_MBC_CASE_FOLD(encoding, flags, position, end, out) lazuli_fold_case(encoding, position, end, out)
#define ONIGENC_IS_UNICODE(encoding) ((encoding)->is_unicode)

#define rb_enc_name(encoding) ((encoding)->name)
#define rb_enc_mbminlen(encoding) ((encoding)->min_enc_len)
#define rb_enc_mbmaxlen(encoding) ((encoding)->max_enc_len)
#define rb_enc_asciicompat(encoding) ((encoding)->is_ascii_compatible)
#define rb_enc_dummy_p(encoding) ((encoding)->is_dummy)
#define rb_enc_unicode_p ONIGENC_IS_UNICODE

#define rb_enc_str_asciicompat_p(string) rb_enc_asciicompat(rb_enc_get(string))
#define rb_enc_capable(object) (rb_enc_get_index(object) >= 0)
#define ENCODING_INLINE_MAX 127

#define RB_ENCODING_GET rb_enc_get_index
#define RB_ENCODING_GET_INLINED rb_enc_get_index
#define RB_ENCODING_SET rb_enc_set_index
#define RB_ENCODING_SET_INLINED rb_enc_set_index
#define RB_ENCODING_IS_ASCII8BIT(object) (rb_enc_get_index(object) == rb_ascii8bit_encindex())
#define ENCODING_GET RB_ENCODING_GET
#define ENCODING_GET_INLINED RB_ENCODING_GET
#define ENCODING_SET RB_ENCODING_SET
#define ENCODING_SET_INLINED RB_ENCODING_SET
#define ENCODING_IS_ASCII8BIT RB_ENCODING_IS_ASCII8BIT

enum ruby_coderange_type {
    RUBY_ENC_CODERANGE_UNKNOWN,
    RUBY_ENC_CODERANGE_7BIT,
    RUBY_ENC_CODERANGE_VALID,
    RUBY_ENC_CODERANGE_BROKEN
};
#define ENC_CODERANGE_UNKNOWN RUBY_ENC_CODERANGE_UNKNOWN
#define ENC_CODERANGE_7BIT RUBY_ENC_CODERANGE_7BIT
#define ENC_CODERANGE_VALID RUBY_ENC_CODERANGE_VALID
#define ENC_CODERANGE_BROKEN RUBY_ENC_CODERANGE_BROKEN
#define RB_ENC_CODERANGE lazuli_known_coderange
#define RB_ENC_CODERANGE_ASCIIONLY(string) (RB_ENC_CODERANGE(string) == ENC_CODERANGE_7BIT)
#define RB_ENC_CODERANGE_CLEAR lazuli_forget_coderange
/* The bytes are scanned again when it matters, so a wrong claim does no harm. */
#define RB_ENC_CODERANGE_SET(string, range) ((void)(range), lazuli_forget_coderange(string))
#define RB_ENCODING_CODERANGE_SET(string, index, range) ((void)(range), rb_enc_set_index(string, index))
#define ENC_CODERANGE RB_ENC_CODERANGE
#define ENC_CODERANGE_ASCIIONLY RB_ENC_CODERANGE_ASCIIONLY
#define ENC_CODERANGE_CLEAR RB_ENC_CODERANGE_CLEAR
#define ENC_CODERANGE_SET RB_ENC_CODERANGE_SET
#define ENCODING_CODERANGE_SET RB_ENCODING_CODERANGE_SET

/* What `rb_enc_precise_mbclen` gives. */
#define MBCLEN_CHARFOUND_P(result) ((result) > 0)
#define MBCLEN_CHARFOUND_LEN(result) (result)
#define MBCLEN_INVALID_P(result) ((result) == -1)
#define MBCLEN_NEEDMORE_P(result) ((result) < -1)
#define MBCLEN_NEEDMORE_LEN(result) (-1 - (result))

static inline char *rb_enc_right_char_head(const char *start, const char *at, const char *end, rb_encoding *encoding) {
    char *head = rb_enc_left_char_head(start, at, end, encoding);
    return head < at ? head + rb_enc_mbclen(head, end, encoding) : head;
}

static inline char *rb_enc_prev_char(const char *start, const char *at, const char *end, rb_encoding *encoding) {
    return at > start ? rb_enc_left_char_head(start, at - 1, end, encoding) : NULL;
}

#define rb_enc_tolower(code, encoding) rb_tolower(code)
#define rb_enc_toupper(code, encoding) rb_toupper(code)
#define rb_enc_fast_mbclen rb_enc_mbclen
#define rb_enc_codepoint(start, end, encoding) rb_enc_codepoint_len(start, end, NULL, encoding)
#define rb_enc_code_to_mbclen rb_enc_codelen
#define rb_enc_str_new_lit(literal, encoding) rb_enc_str_new(literal, rb_strlen_lit(literal), encoding)
#define rb_enc_str_new_literal rb_enc_str_new_lit
#define rb_enc_isascii(code, encoding) rb_isascii((int)(code))
#define rb_enc_isalpha(code, encoding) lazuli_is_of_class(code, encoding, "alpha")
#define rb_enc_isalnum(code, encoding) lazuli_is_of_class(code, encoding, "alnum")
#define rb_enc_isdigit(code, encoding) lazuli_is_of_class(code, encoding, "digit")
#define rb_enc_isspace(code, encoding) lazuli_is_of_class(code, encoding, "space")
#define rb_enc_isupper(code, encoding) lazuli_is_of_class(code, encoding, "upper")
#define rb_enc_islower(code, encoding) lazuli_is_of_class(code, encoding, "lower")
#define rb_enc_ispunct(code, encoding) lazuli_is_of_class(code, encoding, "punct")
#define rb_enc_isprint(code, encoding) lazuli_is_of_class(code, encoding, "print")
#define rb_enc_iscntrl(code, encoding) lazuli_is_of_class(code, encoding, "cntrl")

#define ECONV_INVALID_MASK 0xf
#define ECONV_INVALID_REPLACE 0x2
#define ECONV_UNDEF_MASK 0xf0
#define ECONV_UNDEF_REPLACE 0x20
#define ECONV_UNDEF_HEX_CHARREF 0x30
#define ECONV_UNIVERSAL_NEWLINE_DECORATOR 0x100
#define ECONV_CRLF_NEWLINE_DECORATOR 0x1000
#define ECONV_CR_NEWLINE_DECORATOR 0x2000
#define ECONV_LF_NEWLINE_DECORATOR 0x4000

#endif
