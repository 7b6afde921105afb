# Float's place in the numeric tower.
class Float
  def coerce(other) = [Kernel.__Float(other), self]

  def quo(other) = self / other
  alias fdiv quo

  def arg
    return self if __nan?

    __sign_bit? ? Math::PI : 0
  end
  alias angle arg
  alias phase arg

  def numerator = __finite? ? __to_r.numerator : self
  def denominator = __finite? ? __to_r.denominator : 1

  def to_r
    mantissa, exponent = __decode
    exponent < 0 ? Rational.__reduced(mantissa, 1 << -exponent) : Rational.__from_parts(mantissa << exponent, 1)
  end

  # Without a tolerance, the simplest fraction that has no nearer Float.
  def rationalize(tolerance = (missing = true))
    return __to_r.__rationalize(tolerance) unless missing

    mantissa, exponent = __decode
    return __to_r if mantissa == 0 || exponent >= 0

    __to_r.__rationalize(Rational.__from_parts(1, 1 << (1 - exponent)))
  end

  # The two Integers for which it is `mantissa * 2**exponent`.
  primitive def decode
    fraction, exponent = Math.__frexp(self)
    [Math.__ldexp(fraction, MANT_DIG).__to_i, exponent - MANT_DIG]
  end
end
