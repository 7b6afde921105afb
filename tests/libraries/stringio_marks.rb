# A StringIO that is opened with "bom|" takes the encoding of the mark, and without one that of its String.

require "stringio"

["\xEF\xBB\xBFa", "\xFF\xFEa\0", "a", ""].each do |text|
  stream = StringIO.new(text.b, "rb:bom|utf-8")
  p [stream.external_encoding, stream.pos, stream.read.bytes]
end
