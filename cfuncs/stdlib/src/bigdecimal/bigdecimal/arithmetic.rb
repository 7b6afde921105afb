# Sums and products are exact. Quotients, roots and powers are rounded once, from a result with a sticky last digit.
class BigDecimal
  INFINITY = special(SIGN_POSITIVE_INFINITE)
  NAN = special(SIGN_NaN)

  def +@ = self
  def -@ = @units == 0 ? special(-@sign) : finite(-@units, @shift)
  def abs = @sign < 0 ? -self : self
  def +(other) = (right = operand(other)) ? sum(right, 0) : coerced(other, :+)
  def -(other) = (right = operand(other)) ? sum(-right, 0) : coerced(other, :-)
  def *(other) = (right = operand(other)) ? product(right).to_digits_of(0) : coerced(other, :*)
  def /(other) = (right = operand(other)) ? quotient(right, 0) : coerced(other, :/)
  def add(other, digits) = with_digits(other, digits, :+) { |right, count| sum(right, count) }
  def sub(other, digits) = with_digits(other, digits, :-) { |right, count| sum(-right, count) }
  def mult(other, digits) = with_digits(other, digits, :*) { |right, count| product(right).to_digits_of(count) }
  def quo(other, digits = 0) = with_digits(other, digits, :quo) { |right, count| quotient(right, count) }
  def %(other) = (right = operand(other)) ? floored(right)[1] : coerced(other, :%)
  alias modulo %
  def **(other) = power(other)

  def div(other, digits = nil)
    return with_digits(other, digits, :/) { |right, count| quotient(right, count) } if digits
    (right = operand(other)) ? floored(right)[0].to_i : coerced(other, :div)
  end

  def divmod(other)
    right = operand(other) or return coerced(other, :divmod)
    whole, rest = floored(right)
    [whole.to_i, rest]
  end

  def remainder(other)
    right = operand(other) or return coerced(other, :remainder)
    return special(0) if nan? || right.nan?
    raise ZeroDivisionError, "divided by 0" if right.zero?
    return special(0) if infinite?
    return self if right.infinite? || zero?
    own, theirs, shift = aligned(right)
    finite(own.remainder(theirs), shift)
  end

  def sqrt(digits)
    count = BigDecimal.__send__(:digit_count, digits, "Negative precision for sqrt")
    raise FloatDomainError, nan? ? "sqrt of 'NaN'(Not a Number)" : "sqrt of negative value" if nan? || @sign < -1
    return self if @units == 0
    count = n_significant_digits + 16 if count == 0
    padding = 2 * count + 2 + @shift % 2
    root = Integer.sqrt(square = @units * 10**padding)
    finite(root * 10 + (root * root == square ? 0 : 1), (@shift - padding) / 2 - 1).to_digits_of(count)
  end

  def power(other, digits = 0)
    count = BigDecimal.__send__(:digit_count, digits || 0)
    right = operand(other, count) or raise TypeError, "wrong argument type #{other.class} (expected scalar Numeric)"
    return special(0) if nan? || right.nan?
    return finite(1, 0) if right.zero? || self == 1
    is_whole = right.finite? && right.shift >= 0
    raise Math::DomainError, "Computation results in complex number" if @sign < -1 && !is_whole
    sign = is_whole && right.shift == 0 && right.units.odd? ? polarity : 1
    return special(1) if zero? && right > 0
    return special(sign * ((abs > 1) == (right > 0) ? 3 : 1)) if @units == 0 || right.infinite?
    if is_whole && (count == 0 || right.abs * n_significant_digits < 10_000)
      exact = finite(@units**right.to_i.abs, @shift * right.to_i.abs)
      return right > 0 ? exact.to_digits_of(count) : finite(1, 0).div(exact, count)
    end
    count = BigDecimal.limit.nonzero? || [n_significant_digits, right.n_significant_digits, 16].max + 16 if count == 0
    precise = count + 20 + [right.exponent, 0].max
    BigMath.exp(BigMath.log(abs, precise).mult(right, precise), count + 10).mult(sign, count)
  end

  private

  def with_digits(other, digits, operator)
    count = BigDecimal.__send__(:digit_count, digits)
    right = operand(other, count) and return yield(right, count)
    outcome = coerced(other, operator)
    BigDecimal === outcome ? outcome.to_digits_of(count) : outcome
  end

  def sum(other, count)
    unless finite? && other.finite?
      return special(nan? || other.nan? || @sign == -other.sign ? 0 : finite? ? other.sign : @sign)
    end
    return zero? ? special([@sign, other.sign].max) : to_digits_of(count) if other.zero?
    return other.to_digits_of(count) if zero?
    return other.__send__(:sum, self, count) if count > 0 && other.exponent > exponent
    # What lies far below the last digit kept matters only for being there.
    floor = [@shift, exponent - count].min - 3 if count > 0
    other = finite(other.polarity, floor) if floor && other.exponent < floor
    own, theirs, shift = aligned(other)
    finite(own + theirs, shift).to_digits_of(count)
  end

  def product(other)
    sign = polarity * other.polarity
    return finite(@units * other.units, @shift + other.shift, sign) if finite? && other.finite?
    special(nan? || other.nan? || zero? || other.zero? ? 0 : 3 * sign)
  end

  def quotient(other, count)
    sign = polarity * other.polarity
    return special(0) if nan? || other.nan? || @units == 0 && @sign.abs == other.sign.abs
    raise FloatDomainError, "divided by 0" if other.zero? && BigDecimal.mode(EXCEPTION_ALL).anybits?(EXCEPTION_ZERODIVIDE)
    return special(infinite? || other.zero? ? 3 * sign : sign) if @units == 0 || other.units == 0
    count = [[precision, other.precision, 16].max + 16, BigDecimal.limit.nonzero?].compact.min if count == 0
    padding = [count + other.n_significant_digits - n_significant_digits + 2, 0].max
    whole, rest = (@units.abs * 10**padding).divmod(other.units.abs)
    finite(sign * (whole * 10 + (rest <=> 0)), @shift - other.shift - padding - 1).to_digits_of(count)
  end

  def floored(other)
    return [special(0)] * 2 if nan? || other.nan? || infinite? && other.infinite?
    raise ZeroDivisionError, "divided by 0" if other.zero?
    return [special(@sign * other.polarity), special(0)] if infinite?
    return [special(1), self] if zero?
    return polarity == other.polarity ? [special(1), self] : [finite(-1, 0), other] if other.infinite?
    own, theirs, shift = aligned(other)
    whole, rest = own.divmod(theirs)
    [finite(whole, 0), finite(rest, shift)]
  end
end

# Logarithms and exponentials, summed as Integers that are scaled by `one`.
module BigMath
  class << self
    def log(number, digits)
      number = argument(number, digits, "log")
      raise Math::DomainError, "Negative argument for log" if number < 0
      return number.zero? ? -BigDecimal::INFINITY : number if number.zero? || !number.finite?
      places = digits + 30 + number.n_significant_digits
      one, tens = 10**places, number.exponent
      fraction = (BigDecimal("0.#{number.split[1]}").to_r * one).to_i
      number == 1 ? BigDecimal(0) : BigDecimal("#{logarithm(fraction, one) + tens * logarithm(10 * one, one)}e-#{places}").mult(1, digits)
    end

    def exp(number, digits)
      number = argument(number, digits, "exp")
      return number if number.nan?
      return number > 0 ? BigDecimal::INFINITY : BigDecimal(0) if number.infinite? || number.exponent > 20
      one = 10**(places = digits + 40)
      tens, rest = (number.truncate(places).to_r * one).to_i.divmod(logarithm(10 * one, one))
      total, term, index = 0, one, 0
      total, term = total + term, term * rest / one / (index += 1) while term > 0
      BigDecimal("#{total}e#{tens - places}").mult(1, digits)
    end

    private

    def argument(number, digits, name)
      raise ArgumentError, "Zero or negative precision for #{name}" unless Integer === digits && digits > 0
      raise Math::DomainError, "Complex argument for BigMath.#{name}" if Complex === number
      raise ArgumentError, "#{number.inspect} can't be coerced into BigDecimal" unless Numeric === number
      BigDecimal(number, Rational === number ? digits + 16 : 0)
    end

    # Roots bring the number near 1, where the series of artanh is short.
    def logarithm(number, one)
      8.times { number = Integer.sqrt(number * one) }
      ratio = (number - one).abs * one / (number + one)
      total, term, index = 0, ratio, -1
      total, term = total + term / (index += 2), term * ratio * ratio / one / one while term > 0
      512 * total * (number <=> one)
    end
  end
end
