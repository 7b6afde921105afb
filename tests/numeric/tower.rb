# Rational, Complex, and numbers of other kinds that take part through coerce.
def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

numbers = [2, -1.5, 3r / 4, 1 + 2i, Complex(0.5, -1r / 3)]
%i[+ - * / == <=>].each do |operator|
  numbers.each { |left| show { numbers.map { |right| left.send(operator, right) } } }
end

show { [Rational("1.25"), Rational(0.5, "1/3"), Rational(6, -4), (7r / 2).round(half: :even), (22r / 7).floor(2), (2r / 3)**-2] }
show { [Complex("1+2i"), Complex(1, 2i), Complex.polar(2, Math::PI), (1 + 1i)**5, (1 + 1i)**-2, (3 + 4i).abs, 2i.conj] }
show { [{ 1r / 2 => :half }[2r / 4], { 1i => :unit }[Complex::I], Complex(1, Float::NAN).to_s] }
show { Rational(1, 0) }
show { Rational("x") }
show { 1i.to_f }
show { 1i < 2 }

Metres = Struct.new(:length) do
  def coerce(number) = [Metres.new(number), self]
  def +(other) = Metres.new(length + other.length)
  def <(other) = length < other.length
end
show { [1 + Metres.new(2), 1.5 < Metres.new(2), 1r + Metres.new(1)] }
