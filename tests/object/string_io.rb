require "stringio"

stream = StringIO.new
stream.puts "première", [1, [2]]
stream << :end
stream.printf("%03d", 7)
p stream.string, stream.pos
stream.rewind
p stream.gets, $_, stream.lineno, stream.getc, stream.readlines(chomp: true), stream.eof?, stream.read(1)
stream.seek(-3, IO::SEEK_END)
stream.write("xy")
stream.ungetc("z")
p stream.read, stream.string

begin
  StringIO.new("fixed".freeze).write("x")
rescue IOError => error
  puts error.message
end
