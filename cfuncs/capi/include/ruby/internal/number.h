/* Between Ruby's numbers and C's. */

#define RUBY_FIXNUM_MAX (LONG_MAX / 2)
#define RUBY_FIXNUM_MIN (LONG_MIN / 2)
#define FIXNUM_MAX RUBY_FIXNUM_MAX
#define FIXNUM_MIN RUBY_FIXNUM_MIN
#define RB_POSFIXABLE(number) ((number) < RUBY_FIXNUM_MAX + 1)
#define RB_NEGFIXABLE(number) ((number) >= RUBY_FIXNUM_MIN)
#define RB_FIXABLE(number) (RB_POSFIXABLE(number) && RB_NEGFIXABLE(number))
#define RB_INT2FIX(number) (((VALUE)(long)(number) << 1) | RUBY_FIXNUM_FLAG)
#define RB_FIX2LONG(value) ((long)(value) >> 1)
#define RB_FIX2ULONG(value) ((unsigned long)RB_FIX2LONG(value))

static inline VALUE RB_LONG2NUM(long number) { return RB_FIXABLE(number) ? RB_INT2FIX(number) : rb_int2inum(number); }

static inline VALUE RB_ULONG2NUM(unsigned long number) {
    return number <= RUBY_FIXNUM_MAX ? RB_INT2FIX(number) : rb_uint2inum(number);
}

static inline long RB_NUM2LONG(VALUE value) { return RB_FIXNUM_P(value) ? RB_FIX2LONG(value) : rb_num2long(value); }

static inline unsigned long RB_NUM2ULONG(VALUE value) {
    return RB_FIXNUM_P(value) ? RB_FIX2ULONG(value) : rb_num2ulong(value);
}

static inline long long RB_NUM2LL(VALUE value) { return RB_FIXNUM_P(value) ? RB_FIX2LONG(value) : rb_num2ll(value); }

static inline unsigned long long RB_NUM2ULL(VALUE value) {
    return RB_FIXNUM_P(value) ? RB_FIX2ULONG(value) : rb_num2ull(value);
}

static inline int RB_NUM2INT(VALUE value) {
    long number = RB_FIX2LONG(value);
    return (int)(RB_FIXNUM_P(value) && number == (int)number ? number : rb_num2int(value));
}

static inline int rb_long2int(long number) {
    if (number != (int)number) rb_out_of_int(number);
    return (int)number;
}

#define RB_LONG2FIX RB_INT2FIX
#define RB_ST2FIX(hash) RB_INT2FIX(hash)
#define RB_CHR2FIX(character) RB_INT2FIX((unsigned char)(character))
#define RB_INT2NUM(number) RB_LONG2NUM((int)(number))
#define RB_UINT2NUM(number) RB_ULONG2NUM((unsigned int)(number))
#define RB_LL2NUM RB_LONG2NUM
#define RB_ULL2NUM RB_ULONG2NUM
#define RB_SIZE2NUM RB_ULONG2NUM
#define RB_SSIZE2NUM RB_LONG2NUM
#define RB_NUM2SIZE RB_NUM2ULONG
#define RB_NUM2SSIZE RB_NUM2LONG
#define RB_NUM2UINT(value) ((unsigned int)rb_num2uint(value))
#define RB_FIX2INT RB_NUM2INT
#define RB_FIX2UINT RB_NUM2UINT
#define RB_NUM2SHORT rb_num2short
#define RB_FIX2SHORT rb_num2short
#define RB_NUM2USHORT rb_num2ushort
#define RB_NUM2CHR lazuli_num2chr

#define POSFIXABLE RB_POSFIXABLE
#define NEGFIXABLE RB_NEGFIXABLE
#define FIXABLE RB_FIXABLE
#define INT2FIX RB_INT2FIX
#define LONG2FIX RB_LONG2FIX
#define ST2FIX RB_ST2FIX
#define CHR2FIX RB_CHR2FIX
#define FIX2LONG RB_FIX2LONG
#define FIX2ULONG RB_FIX2ULONG
#define FIX2INT RB_FIX2INT
#define FIX2UINT RB_FIX2UINT
#define FIX2SHORT RB_FIX2SHORT
#define INT2NUM RB_INT2NUM
#define UINT2NUM RB_UINT2NUM
#define LONG2NUM RB_LONG2NUM
#define ULONG2NUM RB_ULONG2NUM
#define LL2NUM RB_LL2NUM
#define ULL2NUM RB_ULL2NUM
#define NUM2LONG RB_NUM2LONG
#define NUM2ULONG RB_NUM2ULONG
#define NUM2LL RB_NUM2LL
#define NUM2ULL RB_NUM2ULL
#define NUM2INT RB_NUM2INT
#define NUM2UINT RB_NUM2UINT
#define NUM2SHORT RB_NUM2SHORT
#define NUM2USHORT RB_NUM2USHORT
#define NUM2CHR RB_NUM2CHR

#define SIZET2NUM RB_ULONG2NUM
#define NUM2SIZET RB_NUM2ULONG
#define SSIZET2NUM RB_LONG2NUM
#define NUM2SSIZET RB_NUM2LONG
#define OFFT2NUM RB_LONG2NUM
#define NUM2OFFT RB_NUM2LONG
#define TIMET2NUM RB_LONG2NUM
#define NUM2TIMET RB_NUM2LONG
#define DEVT2NUM RB_ULONG2NUM
#define NUM2DEVT RB_NUM2ULONG
#define PIDT2NUM RB_INT2NUM
#define NUM2PIDT RB_NUM2INT
#define UIDT2NUM RB_UINT2NUM
#define NUM2UIDT RB_NUM2UINT
#define GIDT2NUM RB_UINT2NUM
#define NUM2GIDT RB_NUM2UINT
#define MODET2NUM RB_UINT2NUM
#define NUM2MODET RB_NUM2UINT

#define DBL2NUM rb_float_new
#define NUM2DBL rb_num2dbl
#define RFLOAT_VALUE rb_float_value
#define rb_int_new rb_int2inum
#define rb_uint_new rb_uint2inum
#define rb_big_norm lazuli_same
#define rb_big2int rb_num2int

#define RBIGNUM_SIGN(value) (RB_FIX2LONG(rb_big_cmp(value, RB_INT2FIX(0))) >= 0)
#define RBIGNUM_POSITIVE_P RBIGNUM_SIGN
#define RBIGNUM_NEGATIVE_P(value) (!RBIGNUM_SIGN(value))

#define INTEGER_PACK_MSWORD_FIRST 0x01
#define INTEGER_PACK_LSWORD_FIRST 0x02
#define INTEGER_PACK_MSBYTE_FIRST 0x10
#define INTEGER_PACK_LSBYTE_FIRST 0x20
#define INTEGER_PACK_NATIVE_BYTE_ORDER 0x40
#define INTEGER_PACK_2COMP 0x80
#define INTEGER_PACK_FORCE_BIGNUM 0x100
#define INTEGER_PACK_NEGATIVE 0x200
#define INTEGER_PACK_FORCE_GENERIC_IMPLEMENTATION 0x400
#define INTEGER_PACK_LITTLE_ENDIAN (INTEGER_PACK_LSWORD_FIRST | INTEGER_PACK_LSBYTE_FIRST)
#define INTEGER_PACK_BIG_ENDIAN (INTEGER_PACK_MSWORD_FIRST | INTEGER_PACK_MSBYTE_FIRST)

static inline void rb_big_pack(VALUE value, unsigned long *words, long count) {
    int order = INTEGER_PACK_LSWORD_FIRST | INTEGER_PACK_NATIVE_BYTE_ORDER;
    rb_integer_pack(value, words, (size_t)count, sizeof *words, 0, order | INTEGER_PACK_2COMP);
}

#define rb_Rational1(numerator) rb_Rational(numerator, RB_INT2FIX(1))
#define rb_Rational2 rb_Rational
#define rb_rational_raw rb_Rational
#define rb_rational_new rb_Rational
#define rb_rational_new1 rb_Rational1
#define rb_rational_new2 rb_Rational
#define rb_Complex1(real) rb_Complex(real, RB_INT2FIX(0))
#define rb_Complex2 rb_Complex
#define rb_complex_new1(real) rb_complex_new(real, RB_INT2FIX(0))
#define rb_complex_new2 rb_complex_new
#define rb_complex_raw rb_complex_new
