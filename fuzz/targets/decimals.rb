# Two decimals. The options choose a rounding mode and a number of digits.

require "bigdecimal"

def modest?(number) = number.finite? && number.exponent.abs < 1000

def fuzz(first, second, options)
  left, right = [first, second].map do |text|
    loose = attempt { BigDecimal.interpret_loosely(text) }
    strict = attempt { BigDecimal(text) }
    check_same(strict.to_s, loose.to_s) if strict
    check_same(loose.to_s, BigDecimal(loose.to_s).to_s) if loose
    loose
  end
  return unless left && right

  digits = (options >> 3) + 1
  BigDecimal.mode(BigDecimal::ROUND_MODE, (options % 7) + 1)
  %i[add sub mult div].each { |name| attempt { left.public_send(name, right, digits) } }
  check_exact(left, right, digits) if modest?(left) && modest?(right)
end

def check_exact(left, right, digits)
  %i[+ - * <=>].each { |name| check_same(left.to_r.public_send(name, right.to_r), left.public_send(name, right).to_r) }
  check_same(left.to_r % right.to_r, (left % right).to_r) unless right.zero?
  check_same((left + right).mult(1, digits), left.add(right, digits))
  check_same(left, BigDecimal(left.to_s("#{digits}F").delete(" ")))
end
