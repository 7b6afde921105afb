# Complex numbers, whose two parts may be any real Numerics.
module Kernel
  class << self
    primitive def imaginary_literal(part) = Complex.__from_parts(0, part)
  end
end

class Complex < Numeric
  class << self
    def rectangular(real, imaginary = 0) = __from_parts(__real_part(real), __real_part(imaginary))
    alias rect rectangular

    def polar(length, angle = 0)
      length = __real_part(length)
      angle = __real_part(angle)
      return __from_parts(length, 0.0) if __exact_zero?(length) || angle == 0
      return __from_parts(-length, 0.0) if Float === angle && angle == Math::PI
      return __from_parts(0.0, length) if Float === angle && angle == Math::PI / 2

      __from_parts(length * Math.__cos(angle), length * Math.__sin(angle))
    end

    # `polar(length, turns * Math::PI)`, but exact on the axes.
    primitive def from_half_turns(length, turns)
      phase = turns % 2
      return __from_parts(0.0, phase == 0.5 ? length : -length) if phase == 0.5 || phase == 1.5

      __from_parts(length * Math.__cos(turns * Math::PI), length * Math.__sin(turns * Math::PI))
    end

    primitive def exact_zero?(number) = !(Float === number) && number == 0

    primitive def real_part(value)
      return value.real if Complex === value && value.imaginary == 0
      return value if Numeric === value && value.real?

      raise TypeError, "not a real"
    end

    # `Complex(real, imaginary)`.
    primitive def explicit(real, imaginary, has_imaginary)
      raise TypeError, "can't convert nil into Complex" if nil.equal?(real) || nil.equal?(imaginary)

      return real if Complex === real && !has_imaginary

      real = __term(real)
      imaginary = __term(imaginary)
      return real if Complex === real && __exact_zero?(imaginary)
      return __converted(real, :to_c) unless has_imaginary || Numeric === real
      return real.real? ? __from_parts(real, 0) : real unless has_imaginary
      raise TypeError, "not a real" unless Numeric === real && Numeric === imaginary

      [real.real?, imaginary.real?].__all? ? __from_parts(real, imaginary) : real + imaginary * Complex::I
    end

    private def convert(real, imaginary = (alone = true; 0))
      number = __explicit(real, imaginary, !alone)
      Complex === number ? __from_parts(number.__real, number.__imaginary) : number
    end

    primitive def term(value)
      value = Kernel.__parse_complex(value) if String === value
      Complex === value && __exact_zero?(value.imaginary) ? value.real : value
    end
  end

  def real = @__real

  def imaginary = @__imaginary
  alias imag imaginary

  def rectangular = [@__real, @__imaginary]
  alias rect rectangular

  def polar = [__abs, __arg]
  def real? = false
  def finite? = @__real.finite? && @__imaginary.finite? ? true : false
  def infinite? = (1 if @__real.infinite? || @__imaginary.infinite?)

  # On an axis it is exact, if both parts are.
  def abs
    return Math.__hypot(@__real.to_f, @__imaginary.to_f) unless @__real == 0 || @__imaginary == 0

    length = (@__real == 0 ? @__imaginary : @__real).abs
    Float === @__real || Float === @__imaginary ? length.to_f : length
  end
  alias magnitude abs

  def abs2 = @__real * @__real + @__imaginary * @__imaginary

  def arg = Math.__atan2(@__imaginary.to_f, @__real.to_f)
  alias angle arg
  alias phase arg

  def conjugate = __class.__from_parts(@__real, -@__imaginary)
  alias conj conjugate

  def -@ = __class.__from_parts(-@__real, -@__imaginary)

  def +(other)
    return __combine(:+, other) if Complex === other

    __scalar?(other) ? __class.__from_parts(@__real + other, @__imaginary) : __coerce_and_apply(:+, other)
  end

  def -(other)
    return __combine(:-, other) if Complex === other

    __scalar?(other) ? __class.__from_parts(@__real - other, @__imaginary) : __coerce_and_apply(:-, other)
  end

  def *(other)
    unless Complex === other
      return __coerce_and_apply(:*, other) unless __scalar?(other)

      return __class.__from_parts(@__real * other, @__imaginary * other)
    end

    real = other.__real
    imaginary = other.__imaginary
    __class.__from_parts(
      __product(@__real, real) - __product(@__imaginary, imaginary),
      __product(@__real, imaginary) + __product(@__imaginary, real)
    )
  end

  def /(other) = __divide(other, :quo) { |top, bottom| __simplest(top.quo(bottom)) }
  alias quo /

  def fdiv(other) = __divide(other, :fdiv) { |top, bottom| top.fdiv(bottom) }

  def **(other)
    other = __simplest(Complex === other && Complex.__exact_zero?(other.imaginary) ? other.real : other)
    return Complex.__from_parts(1, 0) if Numeric === other && Complex.__exact_zero?(other)
    return self if Integer === other && other == 1
    return Complex.__from_parts(0, 0) if Numeric === other && self == 0
    return __whole_power(other) if Integer === other && (other.__bit_length < 62 || __abs2 == 1)
    return __coerce_and_apply(:**, other) unless Complex === other || __scalar?(other)

    length, angle = __polar
    return Complex.__polar(length**other, angle * other) unless Complex === other

    log = Math.__log(length)
    Complex.__polar(Math.__exp(other.real * log - other.imaginary * angle), angle * other.real + other.imaginary * log)
  end

  def ==(other)
    return @__real == other.__real && @__imaginary == other.__imaginary ? true : false if Complex === other

    (__scalar?(other) ? @__real == other && @__imaginary == 0 : other == self) ? true : false
  end

  def <=>(other)
    return __coerce_and_compare(other) unless Numeric === other
    return unless @__imaginary == 0
    return (@__real <=> other.__real if other.__imaginary == 0) if Complex === other

    other.real? ? @__real <=> other : __coerce_and_compare(other)
  end

  def eql?(other)
    return false unless Complex === other

    @__real.class == other.__real.class && @__imaginary.class == other.__imaginary.class && self == other
  end

  def hash = [:complex, @__real, @__imaginary].__hash

  def coerce(other)
    return [other, self] if Complex === other
    return [Complex.__from_parts(other, 0), self] if __scalar?(other)

    raise TypeError, "#{other.__class} can't be coerced into Complex"
  end

  def denominator = @__real.denominator.lcm(@__imaginary.denominator)

  def numerator
    common = __denominator
    Complex.__from_parts(*__rectangular.__map { |part| part.numerator * (common / part.denominator) })
  end

  def to_c = self
  def to_i = __only_real(Integer).to_i
  def to_f = __only_real(Float).to_f
  def to_r = (Float === @__imaginary && @__imaginary == 0 ? @__real : __only_real(Rational)).to_r
  def rationalize(tolerance = (missing = true)) = __only_real(Rational).rationalize(*([tolerance] unless missing))
  def to_s = __format(&:to_s)
  def inspect = __format(&:inspect).prepend("(") << ")"

  private def marshal_dump = [@__real, @__imaginary]

  # The parts' own operators count, even where a script has redefined Integer's.
  primitive def combine(operator, other)
    __class.__from_parts(@__real.__send__(operator, other.__real), @__imaginary.__send__(operator, other.__imaginary))
  end

  primitive def square_root
    length = __abs.to_f
    imaginary = Math.__sqrt((length - @__real) / 2)
    Complex.__from_parts(Math.__sqrt((length + @__real) / 2), @__imaginary.to_f.__sign_bit? ? -imaginary : imaginary)
  end

  primitive def scalar?(value) = Numeric === value && value.real?
  primitive def simplest(number) = Rational === number && number.__denominator == 1 ? number.__numerator : number

  # Zero times an infinity is zero here, so that an infinite part does not spoil the other one.
  primitive def product(left, right)
    product = left.__send__(:*, right)
    return product unless Float === product && product.__nan? && (left == 0 || right == 0)

    left == 0 ? left * __sign(right) : __sign(left) * right
  end

  primitive def sign(number) = number.nan? ? number : (number < 0 ? -1.0 : 1.0)

  # Scales by the divisor's larger part, which keeps Floats from overflowing. The block divides two reals.
  primitive def divide(other, name)
    unless Complex === other
      return __coerce_and_apply(name, other) unless __scalar?(other)

      return __class.__from_parts(yield(@__real, other), yield(@__imaginary, other))
    end

    real, imaginary = other.__rectangular
    if real.abs > imaginary.abs
      ratio = yield imaginary, real
      scale = real * (1 + ratio * ratio)
      __class.__from_parts(yield(@__real + @__imaginary * ratio, scale), yield(@__imaginary - @__real * ratio, scale))
    else
      ratio = yield real, imaginary
      scale = imaginary * (1 + ratio * ratio)
      __class.__from_parts(yield(@__real * ratio + @__imaginary, scale), yield(@__imaginary * ratio - @__real, scale))
    end
  end

  primitive def whole_power(exponent)
    return (1.__to_r / self)**-exponent if exponent < 0

    result = square = self
    exponent -= 1
    while exponent > 0
      result *= square if exponent.__odd?
      exponent >>= 1
      square *= square if exponent > 0
    end
    result
  end

  primitive def only_real(target)
    Complex.__exact_zero?(@__imaginary) ? @__real : raise(RangeError, "can't convert #{self} into #{target}")
  end

  primitive def format
    is_negative = Float === @__imaginary ? !@__imaginary.__nan? && @__imaginary.__sign_bit? : @__imaginary < 0
    text = "#{yield @__real}#{is_negative ? "-" : "+"}#{yield @__imaginary.abs}"
    text << (text.getbyte(-1).between?(48, 57) ? "i" : "*i")
    text.ascii_only? ? text.force_encoding(Encoding::US_ASCII) : text
  end
end
