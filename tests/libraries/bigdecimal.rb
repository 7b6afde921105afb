require "bigdecimal"
require "bigdecimal/math"
require "bigdecimal/util"
require_relative "show_lines"

def d(text) = BigDecimal(text)

show_lines <<~'RUBY'
  [d("0.1") + d("0.2"), d("1.10") * 3, 5 - d("0.01"), d("1e20") + d("1e-20"), -d("0"), d("-0") + d("-0")]
  [d("1") / 3, d("2") / 3, d("100") / 7, d("1") / 8, d("1.23456789012345678901234") / 7, d("1e-20") / 3, d("1e40") / 3]
  [d("0.001") / 7, d("1") / d("3e-30"), d("12345.678") / d("0.0007"), d("1").div(3, 5), d("2").div(3, 1)]
  [d("1") / 0, d("0") / 0, d("NaN") == d("NaN"), d("Infinity") > 10**100, d("0.5") == 0.5r, d("1") <=> "1"]
  [d("7.5").divmod(-2), d("-7.5") % 2, d("-7.5").remainder(2), d("7.5").div(2)]
  d("1") % 0
  %i[up down half_up half_down half_even ceiling floor].map { |mode| %w[2.5 -2.5 3.5 0.01].map { d(it).round(0, mode).to_i } }
  [d("1.555").round(2), d("15").round(-1), d("2.5").round, d("2.5").round(half: :even), d("-1.1").floor, d("1.11").ceil(1)]
  [d("2").sqrt(30), d("3")**-5, d("1.1")**20, d("2")**0.5, d("2").power(d("1.5"), 10)]
  [BigMath.log(d("2"), 30), BigMath.exp(d("1"), 30), BigMath.exp(d("-20.5"), 10), BigMath.log(d("1e-50"), 10)]
  [d("-1234567.891").to_s("3F"), d("0.00012").to_s("F"), d("120").to_s("+E"), d("1.5").to_digits, format("%.2f", d("2.675"))]
  %w[100 0.001 1e-5 12.50 0].map { d(it).then { [it.precision, it.scale, it.exponent, it.n_significant_digits] } }
  [0.1.to_d, "1.5kg".to_d, 3.to_d, (1/3r).to_d(5), nil.to_d, BigDecimal(1 / 3.0, 5), d("1") + 1/3r]
  [d("12.5").to_r, d("12.5").to_i, d("12.5").to_f, d("12.5").frac, Marshal.load(Marshal.dump(d("-12.5")))]
  [d("1.0"), d("1")].uniq.size + [d("0.1")].*(10).sum
  [(0.1 + 0.2).to_d, d("1") + 8 / 7.0, d("1e-19")._dump]
  [BigMath.PI(40), BigMath.E(20), BigMath.sin(d("-100"), 20), BigMath.cos(d("1.5707963267948966"), 20), BigMath.atan(d("-7"), 20), BigMath.tan(d("1"), 9)]
  d("1x")
  d("NaN").to_i
  d("1") + nil
RUBY
