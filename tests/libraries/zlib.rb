require_relative "show"
require "stringio"
require "zlib"

text = (1..4000).map { "line #{it * it % 977}\n" }.join
p Zlib.crc32(text), Zlib.adler32(text), Zlib.crc32("b", Zlib.crc32("a")) == Zlib.crc32_combine(Zlib.crc32("a"), Zlib.crc32("b"), 1)
[0, 1, 6, 9].each { |level| p Zlib.deflate(text, level).then { [it.size, Zlib.crc32(it), Zlib.inflate(it) == text] } }

deflater, inflater = Zlib::Deflate.new(9, -15), Zlib::Inflate.new(-15)
p %w[one two].map { inflater.inflate(deflater.deflate(it, Zlib::SYNC_FLUSH)) }, deflater.total_in, deflater.dup.finish, inflater.finished?
deflater.close
show { deflater << "x" }
sizes = []
Zlib.inflate(Zlib.deflate(text)) { sizes << it.size }
p sizes

packed = Zlib::Deflate.new.tap { it.set_dictionary("common words") }.deflate("common words", Zlib::FINISH)
show { Zlib.inflate(packed) }
show { Zlib::Inflate.new.tap { it.add_dictionary("common words") }.inflate(packed) }
["", "nonsense", Zlib.deflate(text)[0, 40], nil].each { |bad| show { Zlib.inflate(bad) } }
show { Zlib::Deflate.new(10) }
show { Zlib::Inflate.new(3) }

io = StringIO.new("".b)
writer = Zlib::GzipWriter.new(io, 9)
writer.mtime, writer.orig_name, writer.comment = 7, "name", "note"
writer.puts "héllo", ["wörld"]
writer.print text
p writer.finish.string.then { [it[0, 24], Zlib.crc32(it)] }
Zlib::GzipReader.wrap(StringIO.new(io.string + "more"), encoding: "UTF-8") do |reader|
  p reader.mtime.to_i, reader.orig_name, reader.comment, reader.level, reader.gets, reader.gets(2), reader.getc, reader.read(3)
  p reader.lineno, reader.pos, reader.each_line(chomp: true).count, reader.eof?, reader.unused
end
zipped = Zlib.gzip("abc")
p zipped[8..], Zlib.gunzip(zipped), Zlib::Inflate.new(47).inflate(zipped), Zlib::GzipReader.zcat(StringIO.new(zipped * 2))
["plain text here", zipped[0, 12], zipped[..-3], zipped[..-9] + "\0" * 8, zipped[..-2] + "\1"].each do |bad|
  show { Zlib::GzipReader.wrap(StringIO.new(bad), &:read) }
end
