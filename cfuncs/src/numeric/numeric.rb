# What every kind of number can do, given its `coerce`, `<=>` and arithmetic.
class Numeric
  include Comparable

  def coerce(other)
    __class.equal?(other.__class) ? [other, self] : [Kernel.__Float(other), Kernel.__Float(self)]
  end

  def +@ = self

  def -@
    zero, number = 0.__coerce_pair(self)
    zero - number
  end

  def <=>(other) = __equal?(other) || self == other ? 0 : nil

  def eql?(other)
    is_alike = __class.equal?(other.__class) || Rational === self && Rational === other
    is_alike && (__equal?(other) || self == other) ? true : false
  end

  def dup = self

  def clone(freeze: true)
    return self if true.equal?(freeze) || nil.equal?(freeze)
    raise ArgumentError, "can't unfreeze #{__class}" if false.equal?(freeze)

    raise ArgumentError, "unexpected value for freeze: #{freeze.class}"
  end

  def integer? = false
  def real? = true
  def finite? = true
  def infinite? = nil
  def zero? = self == 0 ? true : false
  def nonzero? = zero? ? nil : self
  def positive? = self > 0 ? true : false
  def negative? = self < 0 ? true : false
  def to_int = to_i

  def abs = self < 0 ? -self : self
  alias magnitude abs

  def floor(*digits) = Kernel.__Float(self).__floor(*digits)
  def ceil(*digits) = Kernel.__Float(self).__ceil(*digits)
  def round(*digits) = Kernel.__Float(self).__round(*digits)
  def truncate(*digits) = Kernel.__Float(self).__truncate(*digits)

  def div(other)
    raise ZeroDivisionError, "divided by 0" if 0 == other

    (self / other).floor
  end

  def fdiv(other) = Kernel.__Float(self) / other
  def divmod(other) = [div(other), self % other]

  def %(other) = self - other * div(other)
  alias modulo %

  def remainder(other)
    number, other = Numeric === other ? [self, other] : __coerce_pair(other)
    rest = number % other
    return rest if rest == 0
    raise ArgumentError, "comparison of #{number.class} with 0 failed" unless number.respond_to?(:<)
    return rest unless number < 0 && other > 0 || number > 0 && other < 0

    Float === other && other.__infinite? ? number : rest - other
  end

  def quo(other) = Float === other ? fdiv(other) : Rational.__converted(self, :to_r) / other
  def numerator = to_r.numerator
  def denominator = to_r.denominator

  def real = self
  def abs2 = self * self
  def i = Complex.__from_parts(0, self)
  def to_c = Complex.__from_parts(self, 0)
  def polar = [abs, arg]

  def imaginary = 0
  alias imag imaginary

  def conjugate = self
  alias conj conjugate

  def rectangular = [self, 0]
  alias rect rectangular

  def arg = self < 0 ? Math::PI : 0
  alias angle arg
  alias phase arg
end
