# A converter reads no further than its output calls for, and knows its decorators by name.
def steps(converter, text, limit, **options)
  input = text.dup
  output = +""
  Array.new(7) { [converter.primitive_convert(input, output, nil, limit, **options), output.bytesize, input.bytesize] }
end

p steps(Encoding::Converter.new("UTF-8", "Shift_JIS"), "x語yz", 1)
p steps(Encoding::Converter.new("UTF-8", "Shift_JIS"), "x語\xFFz", 9, after_output: true)
p steps(Encoding::Converter.new("", ""), "12345", 2, partial_input: true)

lines = Encoding::Converter.new("UTF-8", "UTF-16LE", universal_newline: true)
p [lines.convert("a\r"), lines.convert("\nb\r"), lines.finish].map(&:b)
%w[amp_escape xml_text_escape xml_attr_content_escape xml_attr_quote crlf_newline].each do |name|
  converter = Encoding::Converter.new("", name)
  p [converter, converter.convert("<'&\">\n") + converter.finish]
end
p Encoding::Converter.new("UTF-8", "ISO-8859-1", Encoding::Converter::UNDEF_HEX_CHARREF).convert("é€&").b
p Encoding::Converter.new(["crlf_newline", %w[UTF-8 EUC-JP]]).convpath
p "é".encode("ISO-8859-1", nil).b
begin
  "a".encode(crlf_newline: true, cr_newline: true)
rescue Encoding::ConverterNotFoundError => e
  p e
end
