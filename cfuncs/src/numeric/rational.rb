# Fractions in lowest terms, with a positive denominator.
module Kernel
  class << self
    primitive def rational_literal(numerator, denominator) = Rational.__reduced(numerator, denominator)
  end
end

class Rational < Numeric
  class << self
    primitive def reduced(numerator, denominator)
      raise ZeroDivisionError, "divided by 0" if denominator == 0

      divisor = numerator.__gcd(denominator)
      divisor = -divisor if denominator < 0
      __from_parts(numerator / divisor, denominator / divisor)
    end

    primitive def from_decimal(numerator, denominator, exponent)
      return __reduced(numerator, denominator) if numerator == 0
      return __from_parts(0, 1) if exponent <= -(1 << 47)
      raise FloatDomainError, "Infinity" if exponent >= 1 << 47

      power = 10**exponent.__abs
      exponent < 0 ? __reduced(numerator, denominator * power) : __reduced(numerator * power, denominator)
    end

    # `Rational(top, bottom)`.
    primitive def explicit(top, bottom, has_bottom)
      return __reduced(top, bottom) if Integer === top && Integer === bottom
      raise TypeError, "can't convert nil into Rational" if nil.equal?(top) || nil.equal?(bottom)

      top = __term(top)
      return __converted(top, :to_r) unless has_bottom

      bottom = __term(bottom)
      top = __converted(top, :to_r) unless Numeric === top
      bottom = __converted(bottom, :to_r) unless Numeric === bottom
      (Complex === top || !top.respond_to?(:to_r) ? top : __converted(top, :to_r)) / bottom
    end

    private def convert(top, bottom = (alone = true; 1))
      number = __explicit(top, bottom, !alone)
      Rational === number ? __from_parts(number.__numerator, number.__denominator) : number
    end

    primitive def term(value)
      value = value.real if Complex === value && Integer === value.imaginary && value.imaginary == 0
      return value.__to_r if Float === value
      return value if Numeric === value
      return Kernel.__parse_rational(value) if String === value

      whole = (Integer.__try_convert(value) rescue nil)
      whole || ((text = String.try_convert(value)) ? Kernel.__parse_rational(text) : value)
    end
  end

  def numerator = @__numerator
  def denominator = @__denominator

  def +(other)
    case other
    when Rational then __add_fraction(other.__numerator, other.__denominator)
    when Integer then __class.__from_parts(@__numerator + other * @__denominator, @__denominator)
    when Float then __to_f + other
    else __coerce_and_apply(:+, other)
    end
  end

  def -(other)
    Rational === other || Integer === other || Float === other ? self + -other : __coerce_and_apply(:-, other)
  end

  def *(other)
    case other
    when Rational, Integer then __multiply_fraction(other.__numerator, other.__denominator)
    when Float then __to_f * other
    else __coerce_and_apply(:*, other)
    end
  end

  def /(other)
    case other
    when Rational, Integer
      raise ZeroDivisionError, "divided by 0" if other.__numerator == 0

      __multiply_fraction(other.__numerator < 0 ? -other.__denominator : other.__denominator, other.__numerator.__abs)
    when Float then __to_f / other
    else __coerce_and_apply(:/, other)
    end
  end
  alias quo /

  def **(other)
    other = other.__numerator if Rational === other && other.__denominator == 1
    case other
    when Integer
      base = other < 0 ? Rational.__reduced(@__denominator, @__numerator) : self
      Rational.__from_parts(base.__numerator**other.__abs, base.__denominator**other.__abs)
    when Rational
      @__denominator == 1 && (@__numerator == 0 || @__numerator == 1) ? self**(other <=> 0) : __to_f**other
    when Float then __to_f**other
    else __coerce_and_apply(:**, other)
    end
  end

  def fdiv(other)
    return __to_f / 0.0 if other == 0

    quotient = self / other
    Rational === quotient ? quotient.__to_f : quotient
  end

  def <=>(other)
    case other
    when Rational, Integer then @__numerator * other.__denominator <=> other.__numerator * @__denominator
    when Float then __to_f <=> other
    else __coerce_and_compare(other)
    end
  end

  def ==(other)
    case other
    when Rational, Integer then @__numerator == other.__numerator && @__denominator == other.__denominator
    when Float then __to_f == other
    else other == self ? true : false
    end
  end

  def coerce(other)
    case other
    when Rational, Integer then [other.__to_r, self]
    when Float then [other, __to_f]
    when Complex
      Integer === other.imaginary && other.imaginary == 0 ? [Rational(other.real), self] : [other, __to_c]
    else raise TypeError, "#{other.__class} can't be coerced into Rational"
    end
  end

  def hash = [:rational, @__numerator, @__denominator].__hash
  def -@ = Rational.__from_parts(-@__numerator, @__denominator)
  def positive? = @__numerator > 0
  def negative? = @__numerator < 0

  def abs = @__numerator < 0 ? -self : self
  alias magnitude abs

  def floor(digits = (missing = true)) = missing ? @__numerator / @__denominator : __at_precision(digits, &:floor)
  def ceil(digits = (missing = true)) = missing ? -(-@__numerator / @__denominator) : __at_precision(digits, &:ceil)
  def truncate(digits = (missing = true)) = missing ? __to_i : __at_precision(digits, &:to_i)

  def round(digits = (missing = true), half: nil)
    missing ? @__numerator.__nearest_quotient(@__denominator, half) : __at_precision(digits) { it.__round(half:) }
  end

  def to_i = @__numerator < 0 ? __ceil : __floor
  def to_f = @__numerator.__fdiv(@__denominator)
  def to_r = self
  def to_s = @__numerator.__to_s << "/" << @__denominator.__to_s
  def inspect = __to_s.prepend("(") << ")"

  # The simplest fraction within the tolerance, from the terms that the bounds' continued fractions share.
  def rationalize(tolerance = (missing = true))
    return self if missing
    return -__abs.__rationalize(tolerance) if @__numerator < 0

    margin = tolerance.abs.to_r
    return self if margin == 0

    # The bounds are not reduced, which would take longer than all the rest.
    middle, spread = @__numerator * margin.denominator, margin.numerator * @__denominator
    low, high = middle - spread, middle + spread
    low_parts = high_parts = @__denominator * margin.denominator
    top, bottom, previous_top, previous_bottom = 1, 0, 0, 1
    while true
      term, low_rest = (low - 1).__divmod(low_parts)
      high_rest = high - term * high_parts
      break term += 1 if high_rest > high_parts

      top, previous_top = term * top + previous_top, top
      bottom, previous_bottom = term * bottom + previous_bottom, bottom
      low, low_parts, high, high_parts = high_parts, high_rest, low_parts, low_rest + 1
    end
    Rational.__reduced(term * top + previous_top, term * bottom + previous_bottom)
  end

  private def marshal_dump = [@__numerator, @__denominator]

  # Only a factor that the denominators share can divide the sum, so no divisor of two long terms is ever sought.
  primitive def add_fraction(numerator, denominator)
    common = @__denominator.__gcd(denominator)
    own_part = @__denominator / common
    sum = @__numerator * (denominator / common) + numerator * own_part
    divisor = sum.__gcd(common)
    __class.__from_parts(sum / divisor, own_part * (denominator / divisor))
  end

  # Cancels crosswise before multiplying, for the same reason.
  primitive def multiply_fraction(numerator, denominator)
    first = @__numerator.__gcd(denominator)
    second = @__denominator.__gcd(numerator)
    top = (@__numerator / first) * (numerator / second)
    __class.__from_parts(top, (@__denominator / second) * (denominator / first))
  end

  # The block rounds a fraction to an Integer.
  primitive def at_precision(digits)
    raise TypeError, "not an integer" unless Integer === digits

    unit = 10**digits.__abs
    return yield(self / unit) * unit if digits < 1

    Rational.__reduced(yield(self * unit), unit)
  end
end
