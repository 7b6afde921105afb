Warning[:experimental] = false
buffer = IO::Buffer.new(8)
p buffer.set_value(:U32, 0, 0x41424344), buffer.get_string(0, 4), buffer.get_values(%i[u16 U8], 0)
buffer.slice(4, 4).set_string("efgh")
p buffer.get_string, (buffer ^ IO::Buffer.for(" ")).get_string, buffer.resize(2).values(:U8)
p IO::Buffer.string(3) { it.clear(120) }
begin
  buffer.get_value(:u64, 0)
rescue ArgumentError => error
  p error.class
end
