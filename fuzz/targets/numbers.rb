# A text, read as each kind of number. The options give a base. The second string is a denominator or an imaginary part.

def fuzz(text, other, options)
  base = options % 80 - 40
  integer = attempt { Integer(text, base) }
  check_same(integer, text.to_i(base)) if integer && base >= 2
  check_same(integer, integer.to_s(base).to_i(base)) if integer && base >= 2
  attempt { [text.to_i, text.hex, text.oct, text.to_i(base)] }
  attempt { Integer(text, exception: false) }

  float = attempt { text.to_f }
  check_same(float, Float(float.to_s)) if float&.finite?
  attempt { Float(text) }

  rational, lenient = attempt { Rational(text) }, attempt { text.to_r }
  check_same(rational, lenient) if rational
  complex, lenient = attempt { Complex(text) }, attempt { text.to_c }
  check_same(complex, lenient) if complex&.finite?
  return if other.empty?
  attempt { Rational(text, other) }
  attempt { Complex(text, other) }
end
