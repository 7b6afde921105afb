# `String#<<` of a code, in each encoding and state that compiled code tells apart.
def append(text, code) = text << code

def describe(text)
  [text.bytes.last(3), text.bytesize, text.size, text.encoding, text.valid_encoding?, text.ascii_only?]
end

def attempt
  p yield
rescue RangeError, FrozenError => e
  p e.class
end

warm = "".b
3000.times { append(warm, it % 256) }
p warm.sum, describe(warm)

starts = ["", "abc", "é", "\xFF", "\xE2\x82", "a" * 300]
names = %w[BINARY UTF-8 US-ASCII ISO-8859-1 Shift_JIS UTF-16LE]
names.product(starts, [65, 0x7F, 0xAC, 0x100, -1]) do |name, start, code|
  text = start.dup.force_encoding(name)
  text.valid_encoding?
  attempt { describe(append(text, code)) }
end

whole = "x" * 400
append(whole, 49)
part = whole[0, 390]
append(part, 50)
append(whole, 51)
p whole[-13..], part[-3..]
attempt { append("ab".b.freeze, 1) }

# The length is read again after each byte, through either name.
def lengths(one, other) = [one.bytesize, (other << 65).bytesize, one.bytesize, one.getbyte(-1), (one << 66).getbyte(-1)]
same = +""
p Array.new(2000) { lengths(same, same) }.last
p lengths(+"z", same)
