# Functions to a given number of digits, summed as Integers that are scaled by `one`.
require "bigdecimal"

module BigMath
  module Series
    module_function

    # Yields the number, scaled, and `one`. Digits are added until the result has enough that are not leading zeros.
    def evaluate(number, digits, name)
      raise ArgumentError, "Zero or negative precision for #{name}" unless digits.to_int > 0
      number = BigDecimal(number, Rational === number ? digits + 16 : 0)
      return BigDecimal::NAN unless number.finite?
      wanted = places = digits + 20 + number.exponent.abs
      while true
        result = yield((number.to_r * 10**places).to_i, 10**places)
        return BigDecimal("#{result}e-#{places}").mult(1, digits) if result.abs.to_s.size >= wanted - 10 || number.zero?
        places *= 2
      end
    end

    def pi(one) = 4 * arctangent(one, one)

    # Each round halves the angle.
    def arctangent(ratio, one)
      sign, ratio = ratio <=> 0, ratio.abs
      4.times { ratio = ratio * one / (one + Integer.sqrt(one * one + ratio * ratio)) }
      total, term, index = 0, ratio, 0
      total, term, index = total + (-1)**index * term / (2 * index + 1), term * ratio * ratio / one / one, index + 1 while term > 0
      16 * sign * total
    end

    # The sine has the series' odd terms, and the cosine its even ones.
    def wave(angle, one, parity)
      angle %= 2 * pi(one)
      total, term, index = 0, one, 0
      while term > 0
        total += (-1)**(index / 2) * term if index % 2 == parity
        term = term * angle / one / (index += 1)
      end
      total
    end
  end
  private_constant :Series

  module_function

  def PI(digits) = Series.evaluate(1, digits, "PI") { |_, one| Series.pi(one) }
  def E(digits) = BigMath.exp(1, digits)
  def sqrt(number, digits) = BigDecimal(number, Rational === number ? digits + 16 : 0).sqrt(digits)
  def sin(angle, digits) = Series.evaluate(angle, digits, "sin") { |scaled, one| Series.wave(scaled, one, 1) }
  def cos(angle, digits) = Series.evaluate(angle, digits, "cos") { |scaled, one| Series.wave(scaled, one, 0) }
  def tan(angle, digits) = BigMath.sin(angle, digits + 16).div(BigMath.cos(angle, digits + 16), digits)

  def atan(ratio, digits)
    return BigMath.PI(digits + 16).div(2 * ratio.infinite?, digits) if ratio.infinite?
    Series.evaluate(ratio, digits, "atan") { |scaled, one| Series.arctangent(scaled, one) }
  end
end
