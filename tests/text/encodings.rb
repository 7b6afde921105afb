# Encodings, and conversion between them.
Encoding.default_external = "UTF-8"

def attempt
  p yield
rescue => e
  puts "#{e.class}: #{e.message}"
end

p Encoding::BINARY, Encoding::UTF_16, Encoding.find("sjis"), Encoding::ISO_8859_1.names, __ENCODING__
p Encoding.compatible?("a", "\xFF".b), Encoding.compatible?("é", "\xFF".b), Encoding.compatible?(:a, /é/)
p "é".b == "é", "a".b == "a", "é".valid_encoding?, "a\xE2\x82b".scrub, "a\xFFb".scrub { it.unpack1("H*") }
p "é".unicode_normalize(:nfd).codepoints, "e\u0301x".grapheme_clusters.size
attempt { Encoding.find("none") }
attempt { "é€".encode("UTF-16BE").bytes }
attempt { "é€".encode("ISO-8859-1") }
attempt { "é€".encode("ISO-8859-1", undef: :replace, replace: "E").bytes }
attempt { "é€".encode("US-ASCII", fallback: ->(char) { "<#{char.ord}>" }) }
attempt { "<é\n".encode("US-ASCII", xml: :attr, crlf_newline: true) }
attempt { "a\xFF".encode("UTF-16LE") }
attempt { "a".encode("none") }
begin
  "\xA4".encode("UTF-8", "EUC-JP")
rescue Encoding::InvalidByteSequenceError => e
  p [e.source_encoding, e.destination_encoding_name, e.error_bytes, e.incomplete_input?]
end

converter = Encoding::Converter.new("EUC-JP", "ISO-8859-1", universal_newline: true)
p converter, converter.convpath
input, output = +"one\r\n\xA1two", +""
5.times { p [converter.primitive_convert(input, output, nil, 2), output, converter.primitive_errinfo.last] }
converter = Encoding::Converter.new("UTF-8", "ISO-2022-JP")
p converter.convert("\xE3\x81").bytes, converter.convert("\x82").bytes, converter.finish.bytes

p ["a", "\xE9"].product([97, 233]).map { |text, code| (text.dup.force_encoding("US-ASCII") << code).encoding }
