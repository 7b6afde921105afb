# Each write is followed by questions whose answers a String remembers, in short and long ones alike.
def facts(text) = [text.valid_encoding?, text.ascii_only?, text.size]
def afresh(text) = facts(text.bytes.pack("C*").force_encoding(text.encoding))

def write(text, index, byte)
  text.setbyte(index, byte)
  facts(text)
end

random = Random.new(5)
%w[UTF-8 BINARY US-ASCII Shift_JIS UTF-16LE].product([8, 2200]) do |encoding, size|
  text = ("a" * size).force_encoding(encoding)
  answers = Array.new(400) do
    byte = [0x20, 0x61, 0x61, 0x61, 0x61, 0x161, 0xC3, 0xA9, 0x82, 0xD8, -1].sample(random:)
    write(text, random.rand(2), byte).tap { raise "#{encoding} #{text.bytes.first(3)}: #{it}" if it != afresh(text) }
  end
  p [encoding, size, answers.uniq.sort_by(&:inspect)]
end
