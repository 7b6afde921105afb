# A template and data. The data is unpacked, and what comes out is packed again. So are VALUES, from where the options
# say.

VALUES = [0, 1, -1, 255, 0x3042, 2**31, 2**64, -2**70, 0.5, Float::NAN, 1e300, nil, "", "abc", "é" * 40, "1f0"].freeze
LOSSLESS = %w[a* m m0 m7 u u9 M M3 B* b* H* h* C* c*].freeze

def fuzz(template, data, options)
  if (values = attempt { data.unpack(template, offset: options >> 6) })
    values.first(16).each { check_validity(it) }
    attempt { values.pack(template) }
  end
  attempt { data.unpack1(template) }
  buffer = data.dup if options[4] == 1
  packed = attempt { VALUES.rotate(options & 15).insert(options[5], data).pack(template, buffer:) }
  check_validity(packed)
  attempt { packed.unpack(template) { nil } } if packed && packed.bytesize < 1024
  round_trip(data.b, LOSSLESS[options % LOSSLESS.size])
end

def round_trip(bytes, template)
  again = "mMu".include?(template[0]) ? [bytes].pack(template).unpack1(template) : bytes.unpack(template).pack(template)
  check_same(bytes, again.b)
end
