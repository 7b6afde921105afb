# builtin: true
# The constants of BigDecimal, and the functions that come with it: powers, `exp` and `log`.

require "bigdecimal/series"

class BigDecimal
  VERSION = "4.0.1".freeze
  BASE = 1_000_000_000
  {
    EXCEPTION_ALL: 255, EXCEPTION_INFINITY: 1, EXCEPTION_NaN: 2, EXCEPTION_UNDERFLOW: 4, EXCEPTION_OVERFLOW: 1,
    EXCEPTION_ZERODIVIDE: 16, ROUND_MODE: 256, ROUND_UP: 1, ROUND_DOWN: 2, ROUND_HALF_UP: 3, ROUND_HALF_DOWN: 4,
    ROUND_CEILING: 5, ROUND_FLOOR: 6, ROUND_HALF_EVEN: 7, SIGN_NaN: 0, SIGN_POSITIVE_ZERO: 1, SIGN_NEGATIVE_ZERO: -1,
    SIGN_POSITIVE_FINITE: 2, SIGN_NEGATIVE_FINITE: -2, SIGN_POSITIVE_INFINITE: 3, SIGN_NEGATIVE_INFINITE: -3
  }.each { |name, value| const_set(name, value) }

  def **(other)
    raise TypeError, "wrong argument type NilClass" if other.nil?
    return power(other) if BigDecimal === other || Integer === other || Float === other || Rational === other

    base, exponent = other.coerce(self)
    base**exponent
  end

  def power(other, digits = 0)
    digits = Series.count(digits, :power, least: 0)
    raised_to = Series.argument(other, digits.zero? ? n_significant_digits : digits)
    return BigDecimal(NAN) if nan? || raised_to.nan?
    return BigDecimal(1) if raised_to.zero? || self == 1

    Powers.of(self, raised_to, digits)
  end

  # Powers, where neither number is NaN.
  module Powers
    # A whole power is computed exactly first if it has at most this many digits.
    EXACT_DIGITS = 10_000

    class << self
      def of(base, exponent, digits)
        is_whole = exponent.finite? && exponent.scale == 0
        check_real(base, exponent) unless is_whole
        is_odd = is_whole && exponent.exponent == exponent.n_significant_digits && exponent.to_i.odd?
        sign = is_odd && base.sign < 0 ? -1 : 1
        size = base.sign < 0 ? BigDecimal.__with_defaults { base.abs } : base
        return BigDecimal(sign) if size == 1
        return extreme(size, exponent, sign) if size.zero? || size.infinite? || exponent.infinite?

        digits = BigDecimal.limit if digits.zero? && is_whole && exponent > 0
        return whole(base, exponent.to_i, digits) if is_whole && exact?(size, exponent, digits)

        approximate(size, exponent, digits) { |value| value * sign }
      end

      private

      # A negative number has no real power but whole ones, and those that shrink to zero.
      def check_real(base, exponent)
        return unless base < 0
        return if exponent.infinite? && base != -1 && (base < -1) == (exponent < 0)

        raise Math::DomainError, "Computation results in complex number"
      end

      def extreme(size, exponent, sign)
        prefix = sign < 0 && !(size.zero? && exponent > 0) ? "-" : ""
        BigDecimal((size > 1) == (exponent > 0) ? "#{prefix}Infinity" : "#{prefix}0")
      end

      def exact?(size, exponent, digits)
        return false if exponent.exponent > 18

        digits.zero? || exponent.to_i.abs * size.n_significant_digits <= EXACT_DIGITS
      end

      def whole(base, exponent, digits)
        sign, units, _, magnitude = base.split
        places = (magnitude - units.size) * exponent.abs
        value = BigDecimal((sign * units.to_i)**exponent.abs)._decimal_shift(places)
        exponent < 0 ? BigDecimal(1).div(value, digits) : value.mult(1, digits)
      end

      def approximate(size, exponent, digits)
        if digits.zero?
          digits = [size.n_significant_digits, exponent.n_significant_digits, 16].max + 16
          digits = [digits, BigDecimal.limit].min if BigDecimal.limit > 0
        end
        Series.rounded(digits) do |count|
          # A logarithm with more than 20 digits before its point overflows anyway.
          yield Series.exp(Series.log(size, count + 25).mult(exponent, count + 25), count)
        end
      end
    end
  end
  private_constant :Powers
end

module BigMath
  Series = BigDecimal.const_get(:Series)
  private_constant :Series

  def self.exp(number, digits)
    Series.function(:exp, number, digits) do |value, count|
      next value > 0 ? value : BigDecimal(0) if value.infinite?

      Series.exp(value, count)
    end
  end

  def self.log(number, digits)
    raise Math::DomainError, "Complex argument for BigMath.log" if Complex === number

    Series.function(:log, number, digits) { |value, count| Series.any_log(value, count) }
  end
end

BigDecimal.private_constant :Series
