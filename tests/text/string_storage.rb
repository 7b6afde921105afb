# Strings keep their contents and their validity as they share, shrink and let go of their buffers.
page = "#{"a" * 9000}#{"b" * 300}#{"c" * 9000}"
parts = [page[9000, 300], page[-300..], page[-8000..], page[1..-2], page[/b+/]]
page.clear << "new"
p page, parts.map { |part| [part.size, part.squeeze] }

text = "é#{"x" * 9000}"
text.slice!(5..)
p text << "y", ("z" * 9000).replace("short") << "er", ("z" * 9000).tap { |long| long[1..-2] = "-" }
p String.new("a", capacity: 1 << 20) << "b" * 2000 == "a#{"b" * 2000}"

def poke(text, index, byte)
  text.setbyte(index, byte)
  [text.ascii_only?, text.valid_encoding?, text.size]
end
seen = Array.new(300) do
  ascii = +"abc"
  wide = +"aé"
  [ascii, wide].each(&:valid_encoding?)
  [poke(ascii, 0, 65), poke(ascii, 1, 0x1C3), poke(ascii, 2, -0x57), poke(ascii, 0, 0x141), poke(wide, 1, 65),
   poke(wide, 2, 65)]
end
p seen.uniq

frozen = ("kept" * 3).freeze
p (-frozen).equal?(frozen), "é".hash == "é".b.hash, "e".hash == "e".b.hash
