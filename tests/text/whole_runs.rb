# Text that is mapped, converted or encoded a run at a time, with what ends a run at every distance from its start.
TEXT = "Grüße ǅ İstanbul ΐ ŉ ſ Ⱥ 東京 ａ 𐐀 ἀ end"

%i[upcase downcase capitalize swapcase].each { |name| p [TEXT, "ßa", "ǆA", "éÉ"].map(&name) }
p TEXT.downcase(:fold), "Straße".casecmp?("STRASSE"), "aß".casecmp?("bß"), "K".casecmp?("\u212A")

[0, 1, 1021, 1022, 1023, 1024].each do |lead|
  text = ("a" * lead) + TEXT
  %w[UTF-16LE UTF-16BE].each { p text.encode(it).then { |wide| [wide.sum, wide.encode("UTF-8") == text] } }
  p "#{text}\xE6\x9Dé".encode("UTF-16LE", invalid: :replace).encode("UTF-8")[-4..]
  p text.encode("ISO-8859-1", undef: :replace).encode("UTF-8")[lead..]
end
p "a\x81\xE9".dup.force_encoding("Windows-1252").encode("UTF-8", undef: :replace)
p "a\0\0\xD8b\0c".dup.force_encoding("UTF-16LE").encode("UTF-8", invalid: :replace)

bytes = (0..255).to_a.rotate(200).pack("C*")
p((0..40).map { [bytes[0, it]].pack("m0") }.then { |all| [all.join.sum, all.map { it.unpack1("m0") }.join.sum] })
p [bytes].pack("m").unpack1("m") == bytes

long = TEXT * 40
p([127, 128, 129, 700, long.size - 1, long.size, long.size + 1].map { long[it, 2] })
p "\u0378\u00A0\u2028\uFFFF\u{10FFFF}é".inspect
