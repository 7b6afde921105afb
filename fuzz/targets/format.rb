# A template and a string. The options choose where in VALUES the arguments start, or that they are named.

VALUES = [
  0, 1, -1, 42, -255, 0x3042, 2**31, -2**62, 2**63, -2**64, 10**40, 0.0, -0.0, 0.5, 2.675, -1e-5, 1e23, 5e-324,
  Float::MAX, Float::NAN, -Float::INFINITY, Rational(-1, 3), Rational(10**30, 7), nil, :name, "é", "\xFF".b, [1],
  "あ".encode("EUC-JP"), "a".encode("UTF-16LE")
].freeze

def fuzz(template, text, options)
  arguments = VALUES.rotate(options & 31)
  arguments.insert(options >> 5 & 3, text)
  arguments = [{ a: arguments[0], b: arguments[1], name: arguments[2], é: arguments[3] }] if options >= 128
  check_validity(attempt { format(template, *arguments) })
end
