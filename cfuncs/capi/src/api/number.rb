# Numbers of any size, and reading them from text.

def magnitude_bits(integer) = integer.abs.bit_length

# Gives the low bytes, the least significant first, and the sign, which is doubled if those are not all.
def pack_integer(integer, size, is_complement)
  bits = 8 * size
  kept = (is_complement ? integer : integer.abs) & ((1 << bits) - 1)
  overflows = (is_complement ? integer : integer.abs).bit_length > bits
  [[kept.to_s(16).rjust(2 * size, "0")].pack("H*").reverse, (integer <=> 0) * (overflows ? 2 : 1)]
end

def unpack_integer(bytes, is_complement, is_negative)
  bits = 8 * bytes.bytesize
  number = bytes.reverse.unpack1("H*").to_i(16)
  return is_negative ? -number : number unless is_complement

  is_negative || number[bits - 1] == 1 ? number - (1 << bits) : number
end

# (VALUE) -> bool
def rb_absint_singlebit_p(integer) = integer != 0 && integer.abs.nobits?(integer.abs - 1)

# (VALUE) -> bool
def rb_bigzero_p(integer) = integer == 0

# (VALUE, int) -> VALUE
# C: rb_fix2str
def rb_big2str(integer, base) = integer.to_s(base)

# (long, unsigned long) -> VALUE
def rb_int_positive_pow(base, exponent) = base**exponent

def rb_big_cmp(left, right) = left <=> right
def rb_big_eq(left, right) = left == right
def rb_big_eql(left, right) = left.eql?(right)
def rb_big_plus(left, right) = left + right
def rb_big_minus(left, right) = left - right
def rb_big_mul(left, right) = left * right
def rb_big_div(left, right) = left / right
def rb_big_modulo(left, right) = left % right
def rb_big_divmod(left, right) = left.divmod(right)
def rb_big_pow(left, right) = left**right
def rb_big_and(left, right) = left & right
def rb_big_or(left, right) = left | right
def rb_big_xor(left, right) = left ^ right
def rb_big_lshift(left, right) = left << right
def rb_big_rshift(left, right) = left >> right

# (VALUE, VALUE, VALUE) -> int
def rb_cmpint(order, left, right)
  __rb_cmperr(left, right) if nil.equal?(order)
  return order <=> 0 if Integer === order
  return 1 if order.__send__(:>, 0)

  order.__send__(:<, 0) ? -1 : 0
end

# (VALUE, int, bool) -> VALUE
def rb_str_to_inum(text, base, is_strict)
  text = String.try_convert(text) or raise TypeError, "no implicit conversion into String"
  is_strict ? Integer(text, base) : text.__to_i(base.clamp(0..))
end

# (const char *, int, bool) -> VALUE
def rb_cstr_to_inum(text, base, is_strict) = __rb_str_to_inum(text, base, is_strict)

# (VALUE, int) -> VALUE
def rb_str2inum(text, base) = __rb_str_to_inum(text, base, base == 0)

# (const char *, int) -> VALUE
def rb_cstr2inum(text, base) = __rb_str2inum(text, base)

# (VALUE, bool) -> double
def rb_str_to_dbl(text, is_strict) = is_strict ? Float(text) : text.__to_f

# (const char *, bool) -> double
def rb_cstr_to_dbl(text, is_strict) = __rb_str_to_dbl(text, is_strict)

def rb_rational_num(rational) = rational.numerator
def rb_rational_den(rational) = rational.denominator
def rb_complex_new(real, imaginary) = Complex.rect(real, imaginary)
def rb_complex_real(complex) = complex.real
def rb_complex_imag(complex) = complex.imaginary

# (double, double) -> VALUE
def rb_dbl_complex_new(real, imaginary) = Complex.rect(real, imaginary)

# () -> double
def rb_genrand_real = Random.rand

# () -> unsigned int
def rb_genrand_int32 = Random.rand(1 << 32)
