require "bigdecimal"
require "bigdecimal/math"
require_relative "show_lines"

def with_mode(*mode)
  BigDecimal.save_exception_mode do
    BigDecimal.save_rounding_mode do
      BigDecimal.mode(*mode)
      yield
    end
  end
end

show_lines <<~'RUBY'
  %i[sqrt cbrt exp expm1 log log2 log10 log1p].map { BigMath.public_send(it, BigDecimal("7.25"), 25) }
  %i[sin cos tan asin acos atan].map { BigMath.public_send(it, BigDecimal("-0.625"), 25) }
  %i[sinh cosh tanh asinh atanh erf erfc gamma lgamma].map { BigMath.public_send(it, BigDecimal("-0.625"), 25) }
  [BigMath.PI(30), BigMath.E(30), BigMath.atan2(1, -2, 20), BigMath.hypot(3, 4, 20), BigMath.sin(BigMath.PI(30), 10)]
  [BigMath.gamma(21, 30), BigMath.erfc(12, 10), BigMath.log(BigDecimal("1e-999999"), 12), BigMath.exp(-100_000, 12)]
  [BigDecimal(2)**0.5, BigDecimal("1.05")**12, BigDecimal("0.3")**-2, BigDecimal(16).power(0.25, 9), BigDecimal(-2)**(2**70)]
  BigMath.asin(2, 5)
  with_mode(BigDecimal::ROUND_MODE, :up) { [BigMath.log2(1024, 5), BigDecimal(1).div(3, 3), BigDecimal("1e9").add(BigDecimal("1e-9"), 3)] }
  with_mode(BigDecimal::ROUND_MODE, :down) { Thread.new { BigDecimal("2.5").round }.value }
  with_mode(BigDecimal::EXCEPTION_INFINITY, true) { BigDecimal("1e99999999999999999999") }
  [BigDecimal(2**64) - 1, BigDecimal(2**64 - 1) + 1, BigDecimal("1#{"0" * 60}").split, BigDecimal("9" * 40).precision]
  [BigDecimal("1234567.891").to_s("+3F"), BigDecimal("-0.00012").to_s("2F"), BigDecimal("12.5").hash == BigDecimal("125e-1").hash]
RUBY
