# Long sums and products of Rationals, and results that are exact where CRuby's are.
p (1..60).sum { |number| Rational(1, number) }, (1..40).inject(1r) { |all, number| all * Rational(number + 2, number) }
p Rational(1, 6) + Rational(-1, 6), Rational(5, 6) - Rational(1, 3), Rational(0) * Rational(2, 3)
p Rational(3, 4) / Rational(-9, 8), Rational(2**70, 3) / -(2**68), (2**70).gcd(-12), 0.gcd(2**70)
p 1**-2, (-1)**-3, 2**-1, Complex(-3, 0).abs, Complex(0, 2r).abs, Complex(0.0, 2).abs, Math.sqrt(Complex(3, -4))
p([[8, 2], [1e15, 10], [10**400, 10], [0, 2], [0.5, 0.25]].map { |number, base| Math.log(number, base) })
p([27, 0.001, -0.3, 1e300, 0].map { |number| Math.cbrt(number) })
p 1.step(by: 1i).first(2), Integer(5, 0), Marshal.load("\x04\bo:\rRational\a:\x11@denominatori\a:\x0F@numeratori\x06")

[1000, 2**64].each do |radix|
  [1, radix - 1, radix**8, (radix**8) - 1, (radix**16) + 1, 7**900].each do |number|
    digits = number.digits(radix)
    p [digits.size, digits.last, digits.reverse.inject { |all, digit| (all * radix) + digit } == number]
  end
end
p([7**2000, (7**2000) - 1, 2**4097].map { |number| Integer.sqrt(number) % 1_000_003 })

# The last digit of a quotient or a power depends on where it is rounded.
random = Random.new(2)
[[18, 5], [18, 18], [30, 18], [30, 30], [400, 390]].each do |top, bottom|
  p(Array.new(4) { random.rand(10**top).fdiv(random.rand(10**bottom) + 1) })
end
p(Array.new(4) { Complex(random.rand, random.rand)**random.rand(2..12) })
p(Array.new(8) { Time.at(0, random.rand(2 * (10**18)), :nsec).to_f }, Time.at(1.1) - Time.at(0), Time.at(3).to_f)
