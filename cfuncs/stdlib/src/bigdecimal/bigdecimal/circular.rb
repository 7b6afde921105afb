# builtin: true

module BigMath
  # Pi, sines and arctangents, on the terms of Series.
  module Circular
    class << self
      # By Machin's formula, in Integers that count the last place.
      def pi(count)
        places = count + 10
        unit = 10**places
        BigDecimal((16 * inverse_atan(5, unit)) - (4 * inverse_atan(239, unit)))._decimal_shift(-places)
      end

      # The sine of an angle plus that many quarter turns.
      def sin(angle, quarters, count)
        return BigDecimal::NAN if angle.infinite?

        turns, rest = angle.exponent <= 0 ? [0, angle] : reduced(angle, count)
        quarters = (quarters + turns) % 4
        factor = -rest.mult(rest, count)
        term = quarters.even? ? rest : BigDecimal(1)
        offset = quarters.even? ? 1 : -1
        value = Series.sum(term, count) do |index|
          term = term.mult(factor, count).div(2 * index * ((2 * index) + offset), count)
        end
        quarters < 2 ? value : -value
      end

      # Halves the angle until the series is short.
      def atan(number, count)
        return pi(count).div(2 * (number <=> 0), count) if number.infinite? || number.exponent > count

        halvings = 0
        until number.zero? || number.exponent < -1
          number = number.div(number.mult(number, count).add(1, count).sqrt(count).add(1, count), count)
          halvings += 1
        end
        Series.odd_powers(number, -1, count).mult(1 << halvings, count)
      end

      def atan2(rise, run, count)
        rise, run = [rise, run].map { |side| BigDecimal(side <=> 0) } if rise.infinite? && run.infinite?
        angle = rise.zero? ? BigDecimal(0) : atan(rise.div(run, count).abs, count)
        angle = pi(count).sub(angle, count) if run.sign < 0
        rise.sign < 0 ? -angle : angle
      end

      private

      def inverse_atan(divisor, unit)
        total = power = unit / divisor
        index = 1
        until power.zero?
          power /= divisor * divisor
          index += 2
          total += index % 4 == 3 ? -(power / index) : power / index
        end
        total
      end

      # The nearest number of quarter turns, and the angle that is left.
      def reduced(angle, count)
        turns = nil
        rest = Series.despite_cancellation(count) do |places|
          digits = places + angle.exponent + 2
          quarter = pi(digits).div(2, digits)
          turns = angle.div(quarter, digits).round
          angle - (quarter * turns)
        end
        [turns, rest.mult(1, count)]
      end
    end
  end
  private_constant :Circular
end
