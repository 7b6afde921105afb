# builtin: true
# The functions of Math, to any number of significant digits.

require "bigdecimal"
require "bigdecimal/circular"
require "bigdecimal/special"

# rubocop:disable Naming/MethodName -- `PI` and `E` are the library's names.
module BigMath
  module_function

  def PI(digits) = Series.rounded(Series.count(digits, :PI)) { |count| Circular.pi(count) }
  def E(digits) = BigMath.exp(1, Series.count(digits, :E))

  def sqrt(number, digits)
    digits = Series.count(digits, :sqrt)
    Series.argument(number, digits).sqrt(digits)
  end

  def cbrt(number, digits)
    Series.function(:cbrt, number, digits) do |value, count|
      next value if value.zero? || value.infinite?

      Series.exp(Series.log(value.abs, count + 20).div(3, count + 20), count) * (value <=> 0)
    end
  end

  def hypot(first, second, digits)
    other = Series.argument(second, Series.count(digits, :hypot))
    Series.function(:hypot, first, digits) do |value, count|
      other.nan? ? other : value.mult(value, count).add(other.mult(other, count), count).sqrt(count)
    end
  end

  def sin(number, digits) = Series.function(:sin, number, digits) { |value, count| Circular.sin(value, 0, count) }
  def cos(number, digits) = Series.function(:cos, number, digits) { |value, count| Circular.sin(value, 1, count) }

  def tan(number, digits)
    Series.function(:tan, number, digits) do |value, count|
      Circular.sin(value, 0, count).div(Circular.sin(value, 1, count), count)
    end
  end

  def asin(number, digits)
    Series.function(:asin, number, digits) do |value, count|
      raise Math::DomainError, "Out of domain argument for asin" if value.abs > 1

      cosine = BigDecimal(1).sub(value, count).mult(value.add(1, count), count).sqrt(count)
      Circular.atan(value.div(cosine, count), count)
    end
  end

  def acos(number, digits)
    Series.function(:acos, number, digits) do |value, count|
      raise Math::DomainError, "Out of domain argument for acos" if value.abs > 1

      Circular.atan(BigDecimal(1).sub(value, count).div(value.add(1, count), count).sqrt(count), count) * 2
    end
  end

  def atan(number, digits) = Series.function(:atan, number, digits) { |value, count| Circular.atan(value, count) }

  def atan2(rise, run, digits)
    run = Series.argument(run, Series.count(digits, :atan2))
    Series.function(:atan2, rise, digits) { |value, count| run.nan? ? run : Circular.atan2(value, run, count) }
  end

  def sinh(number, digits)
    Series.function(:sinh, number, digits) do |value, count|
      grown = value.infinite? ? value.abs : Series.expm1(value.abs, count)
      grown = grown.add(grown.div(grown.add(1, count), count), count).div(2, count) if grown.finite?
      grown * (value <=> 0)
    end
  end

  def cosh(number, digits)
    Series.function(:cosh, number, digits) do |value, count|
      grown = value.infinite? ? value.abs : Series.exp(value.abs, count)
      grown.add(BigDecimal(1).div(grown, count), count).div(2, count)
    end
  end

  def tanh(number, digits)
    Series.function(:tanh, number, digits) do |value, count|
      next value <=> 0 if value.abs > 2 * count

      grown = Series.expm1(value.abs * 2, count)
      grown.div(grown.add(2, count), count) * (value <=> 0)
    end
  end

  def asinh(number, digits)
    Series.function(:asinh, number, digits) do |value, count|
      next value if value.infinite?

      square = value.mult(value, count)
      excess = square.div(square.add(1, count).sqrt(count).add(1, count), count)
      Series.log1p(value.abs.add(excess, count), count) * (value <=> 0)
    end
  end

  def acosh(number, digits)
    Series.function(:acosh, number, digits) do |value, count|
      raise Math::DomainError, "Out of domain argument for acosh" if value < 1
      next value if value.infinite?

      excess = value.sub(1, count)
      Series.log1p(excess.add(excess.mult(value.add(1, count), count).sqrt(count), count), count)
    end
  end

  def atanh(number, digits)
    Series.function(:atanh, number, digits) do |value, count|
      raise Math::DomainError, "Out of domain argument for atanh" if value.abs > 1
      next BigDecimal::INFINITY * value if value.abs == 1

      Series.log1p((value.abs * 2).div(BigDecimal(1).sub(value.abs, count), count), count).div(2, count) * (value <=> 0)
    end
  end

  def log2(number, digits)
    Series.function(:log2, number, digits) do |value, count|
      Series.any_log(value, count).div(Series.log(BigDecimal(2), count), count)
    end
  end

  def log10(number, digits)
    Series.function(:log10, number, digits) do |value, count|
      Series.any_log(value, count).div(Series.log(BigDecimal(10), count), count)
    end
  end

  def log1p(number, digits)
    Series.function(:log1p, number, digits) do |value, count|
      raise Math::DomainError, "Out of domain argument for log1p" if value < -1

      value.infinite? || value == -1 ? Series.any_log(value + 1, count) : Series.log1p(value, count)
    end
  end

  def expm1(number, digits)
    Series.function(:expm1, number, digits) do |value, count|
      value.infinite? ? [value, -1].max : Series.expm1(value, count)
    end
  end

  def erf(number, digits) = Series.function(:erf, number, digits) { |value, count| Special.erf(value, count) }
  def erfc(number, digits) = Series.function(:erfc, number, digits) { |value, count| Special.erfc(value, count) }
  def gamma(number, digits) = Series.function(:gamma, number, digits) { |value, count| Special.gamma(value, count) }

  def lgamma(number, digits)
    number = Series.argument(number, Series.count(digits, :lgamma))
    return [BigDecimal::INFINITY, 1] if number.infinite? || Special.pole?(number)

    size = Series.function(:lgamma, number, digits) { |value, count| Special.lgamma(value, count) }
    [size, Special.gamma_sign(number)]
  end

  def frexp(number)
    value = Series.argument(number, 0)
    value.finite? ? [value._decimal_shift(-value.exponent), value.exponent] : [value, 0]
  end

  def ldexp(number, exponent)
    value = Series.argument(number, 0)
    value.finite? ? value._decimal_shift(exponent) : value
  end

  private

  def exp(number, digits) = BigMath.exp(number, digits)
  def log(number, digits) = BigMath.log(number, digits)
end
# rubocop:enable Naming/MethodName
