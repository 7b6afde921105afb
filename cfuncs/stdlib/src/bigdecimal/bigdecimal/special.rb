# builtin: true

module BigMath
  # The error function and the gamma function, on the terms of Series.
  module Special
    class << self
      # By the series whose terms all have one sign.
      def erf(number, count)
        return BigDecimal(number <=> 0) if number.infinite? || beyond_series?(number, count)

        count += 4
        factor = number.mult(number, count) * 2
        term = number
        total = Series.sum(number, count) { |index| term = term.mult(factor, count).div((2 * index) + 1, count) }
        total.mult(bell(number, count), count) * 2
      end

      def erfc(number, count)
        return BigDecimal(1).sub(erf(number, count), count) if number < 1 || number.infinite?
        return BigDecimal(1).sub(erf(number, count + ((number * number).to_i / 2) + 4), count) unless
          beyond_series?(number, count)

        factor = number.mult(number, count) * -2
        term = BigDecimal(1)
        total = Series.sum(term, count) { |index| term = (term * ((2 * index) - 1)).div(factor, count) }
        total.mult(bell(number, count), count).div(number, count)
      end

      def gamma(number, count)
        is_undefined = pole?(number) || number.infinite? == -1
        raise Math::DomainError, "Numerical argument is out of domain - gamma" if is_undefined
        return BigDecimal::INFINITY if number.infinite? || (number > 0 && number.exponent > 19)

        Series.exp(log_gamma(number, count), count) * gamma_sign(number)
      end

      def lgamma(number, count)
        return BigDecimal(0) if [1, 2].include?(number)
        return stirling(number, count) if number > 2 * count

        Series.despite_cancellation(count) { |places| log_gamma(number, places) }
      end

      def pole?(number) = number.finite? && number <= 0 && number.scale == 0
      def gamma_sign(number) = number.finite? && number < 0 && !pole?(number) && number.floor.odd? ? -1 : 1

      private

      # Whether erfc is below the last digit of erf. Then its asymptotic series gets close enough before it diverges.
      def beyond_series?(number, count) = number.abs > Math.sqrt((count + 4) * Math.log(10))

      # e^(-x^2) / sqrt(pi).
      def bell(number, count)
        Series.exp(-number.mult(number, count + 22), count).div(Circular.pi(count).sqrt(count), count)
      end

      # log |gamma|, to that many places after the point. A small argument is first raised by gamma(x + 1) = x gamma(x).
      def log_gamma(number, places)
        count = places + [number.exponent, 0].max + 24
        return reflected(number, places, count) if number < 0

        product = BigDecimal(1)
        while number < 2 * count
          product = product.mult(number, count)
          number = number.add(1, count)
        end
        stirling(number, count).sub(Series.log(product, count), count)
      end

      # gamma(x) gamma(1 - x) = pi / sin(pi x).
      def reflected(number, places, count)
        pi = Circular.pi(count)
        sine = Circular.sin((number - number.round).abs.mult(pi, count), 0, count)
        Series.log(pi.div(sine, count), count).sub(log_gamma(BigDecimal(1).sub(number, count), places), count)
      end

      # For an argument of at least twice `count`.
      def stirling(number, count)
        main = number.sub(0.5, count).mult(Series.log(number, count), count).sub(number, count)
        total = main.add(Series.log(Circular.pi(count) * 2, count).div(2, count), count)
        square = number.mult(number, count)
        power = number
        tangent_numbers((count / 3) + 2).each.with_index(1) do |tangent, index|
          divisor = ((2 * index) - 1) * (4**index) * ((4**index) - 1)
          total = total.add(BigDecimal(index.odd? ? tangent : -tangent).div(power * divisor, count), count)
          power = power.mult(square, count)
        end
        total
      end

      # 1, 2, 16, 272 and so on, which give the Bernoulli numbers.
      def tangent_numbers(size)
        numbers = (1...size).each_with_object([1]) { |index, list| list << (list.last * index) }
        (1...size).each do |first|
          (first...size).each do |index|
            numbers[index] = ((index - first) * numbers[index - 1]) + ((index - first + 2) * numbers[index])
          end
        end
        numbers
      end
    end
  end
  private_constant :Special
end
