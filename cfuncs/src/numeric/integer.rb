# Integer's iterators, and the methods that follow from its arithmetic.
class Integer
  def times
    return __enumerator(:times) { self < 0 ? 0 : self } unless defined?(yield)

    index = 0
    while index < self
      yield index
      index += 1
    end
    self
  end

  def upto(last)
    return __enumerator(:upto, last) { __count_steps(last, 1, false) } unless defined?(yield)

    number = self
    until number > last
      yield number
      number += 1
    end
    self
  end

  def downto(last)
    return __enumerator(:downto, last) { __count_steps(last, -1, false) } unless defined?(yield)

    number = self
    until number < last
      yield number
      number -= 1
    end
    self
  end

  def integer? = true
  def ord = self
  def numerator = self
  def denominator = 1
  def to_r = Rational.__from_parts(self, 1)
  def rationalize(_tolerance = nil) = __to_r

  def allbits?(mask)
    mask = Integer.__implicit(mask) unless Integer === mask
    self & mask == mask
  end

  def anybits?(mask) = self & (Integer === mask ? mask : Integer.__implicit(mask)) != 0
  def nobits?(mask) = self & (Integer === mask ? mask : Integer.__implicit(mask)) == 0

  def coerce(other) = Integer === other ? [other, self] : [Kernel.__Float(other), __to_f]

  def div(other)
    return self / other if Integer === other
    return __coerce_and_apply(:div, other) unless Float === other
    raise ZeroDivisionError, "divided by 0" if other == 0

    (self / other).__floor
  end

  def ceildiv(other) = -div(0 - other)

  def remainder(other)
    return super unless Integer === other

    rest = __abs % other.__abs
    self < 0 ? -rest : rest
  end

  def lcm(other)
    divisor = __gcd(other)
    divisor == 0 ? 0 : (self / divisor * other).__abs
  end

  def gcdlcm(other) = [__gcd(other), __lcm(other)]
end
