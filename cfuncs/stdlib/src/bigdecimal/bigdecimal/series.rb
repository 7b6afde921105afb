# builtin: true

class BigDecimal
  # The elementary functions. Each takes a finite number, and gives a result of which about `count` significant digits
  # are right. They expect the default settings, as `rounded` and `function` arrange.
  module Series
    # The digits that are computed beyond those that are asked for.
    GUARD = 24

    class << self
      def count(given, name, least: 1)
        digits = Integer.try_convert(given) or raise TypeError, "no implicit conversion of #{given.class} into Integer"
        return digits if digits >= least

        raise ArgumentError, "#{least.zero? ? "Negative" : "Zero or negative"} precision for #{name}"
      end

      def argument(number, digits)
        case number
        when BigDecimal then number
        when Integer, Float then BigDecimal.__with_defaults { BigDecimal(number) }
        when Rational then BigDecimal(number, [digits, 32].max)
        else raise ArgumentError, "#{number.inspect} can't be coerced into BigDecimal"
        end
      end

      # Yields the digits to work with, and rounds the result as the program's settings say. The last of those digits
      # are rounded away first, so that a result such as log2(8) comes out exact in any mode.
      def rounded(digits)
        value = BigDecimal.__with_defaults { BigDecimal(yield(digits + GUARD)).mult(1, digits + GUARD - 8) }
        value.mult(1, digits)
      end

      # `rounded`, for a function of one number. NaN gives NaN.
      def function(name, number, digits)
        digits = count(digits, name)
        value = argument(number, digits)
        rounded(digits) { |count| value.nan? ? value : yield(value, count) }
      end

      # For a result that may be much smaller than the terms that it is made of. The block gives it to that many places
      # after the point, and is asked again until those are enough. The result must not be zero.
      def despite_cancellation(count)
        places = count + 2
        loop do
          value = yield places
          return value if !value.zero? && places + value.exponent >= count

          places = [places * 2, count - value.exponent + 2].max
        end
      end

      # The sum of `first` and the terms that the block gives, one for each index from 1, until they no longer count.
      def sum(first, count)
        total = first
        (1..).each do |index|
          term = yield index
          return total if term.zero? || term.exponent < total.exponent - count

          total = total.add(term, count)
        end
      end

      def exp(number, count)
        return number > 0 ? INFINITY : BigDecimal(0) if number.exponent > 20
        return expm1(number, count).add(1, count) if number.exponent <= 1 && number > -1

        log_ten = log(BigDecimal(10), count + 25)
        tens = number.div(log_ten, 25).floor
        expm1(number.sub(log_ten * tens, count + 2), count).add(1, count)._decimal_shift(tens)
      end

      # Halves the argument for a short series, and doubles back by e^2x - 1 = (e^x - 1)(e^x + 1).
      def expm1(number, count)
        return exp(number, count).sub(1, count) if number.exponent > 1

        halvings = number.exponent < -3 ? 0 : Integer.sqrt(count) + 4
        count += 4
        term = small = number.div(2**halvings, count)
        result = sum(small, count) { |index| term = term.mult(small, count).div(index + 1, count) }
        halvings.times { result = result.mult(result.add(2, count), count) }
        result
      end

      # `log`, also for zero and infinity.
      def any_log(number, count)
        raise Math::DomainError, "Negative argument for log" if number < 0
        return number.zero? ? -INFINITY : number if number.zero? || number.infinite?

        log(number, count)
      end

      def log(number, count)
        return log1p(number - 1, count) if number.exponent.between?(0, 2)

        tens = number.exponent - 1
        log(BigDecimal(10), count).mult(tens, count).add(log(number._decimal_shift(-tens), count), count)
      end

      # Takes square roots until 1 + x is close to 1, where log(1 + x) = 2 atanh(x / (2 + x)) converges fast.
      def log1p(number, count)
        return log(number.add(1, count), count) if number.exponent > 2 || number < -0.9

        count += 4
        roots = 0
        until number.zero? || number.exponent < -2
          number = number.div(number.add(1, count).sqrt(count).add(1, count), count)
          roots += 1
        end
        odd_powers(number.div(number.add(2, count), count), 1, count).mult(2 << roots, count)
      end

      # x + sign x^3 / 3 + x^5 / 5 + ..., which is atanh for a sign of 1 and atan for -1.
      def odd_powers(number, sign, count)
        factor = number.mult(number, count) * sign
        power = number
        sum(number, count) { |index| (power = power.mult(factor, count)).div((2 * index) + 1, count) }
      end
    end
  end
end
