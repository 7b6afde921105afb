# Integers around each length at which their representation or an algorithm changes.
numbers = [62, 63, 64, 127, 128, 129, 1100].flat_map { [(2**it) - 1, 2**it, -(2**it), -(3**it)] }
numbers.each do |number|
  texts = [2, 7, 8, 10, 32, 36].map { number.to_s(it).to_i(it) == number }
  fields = [number.to_f, number >> 63, number[64], number & 0xffff, number.size,
            Marshal.load(Marshal.dump(number)).odd?]
  p [texts.all?, fields.inspect.sum, [number.abs].pack("w").unpack1("w") == number.abs, number.abs.digits(200).sum]
  mixed = numbers.map { [number.divmod(it), number ^ it, number.gcd(it), number.pow(12_345, it), (number * it) % 97] }
  p mixed.inspect.sum(32)
end
p([1, 2, 97, (2**32) - 1, 2**32, (2**61) - 1, -97].map { |modulus| [-3, 0, (2**62) - 1].map { it.pow(99, modulus) } })
p [2**126, 2**127, (-2)**127, 10**38, 10**39, 0.gcd(0), (-(2**62)).gcd(0)]
p(["12", "1x", "", nil, "1\0", "0x1f", "1.5"].map { [Integer(it, exception: false), Float(it, exception: false)] })
p([-2, 0, 2].map { |digits| %i[round floor ceil truncate].map { Rational(-12_345, 8).public_send(it, digits) } })
