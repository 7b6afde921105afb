require "stringio"
require_relative "show_lines"

def stream(text, *mode) = StringIO.new(text.dup, *mode)

show_lines <<~'RUBY'
  stream("ab\r\n\r\n\ncd\n").then { [it.gets("", chomp: true), it.lineno, it.pos, it.gets(chomp: true), it.gets, $_] }
  stream("añb--c--").then { [it.gets(2), it.gets("--"), it.gets(nil, 1), it.gets(0), it.readlines("-", chomp: true)] }
  stream("a\u0A00\nb".encode("UTF-16LE")).each_line.map(&:bytes)
  stream("\uFEFFa".encode("UTF-16BE").b, "rb:bom|utf-8").then { [it.external_encoding, it.pos, it.read.bytes] }
  stream("é\xFF").then { [it.getc, it.getc, it.getc, it.eof?] }
  stream("é\xFF").each_codepoint.to_a
  stream("abc").then { it.getc; it.ungetc("éé"); [it.pos, it.string, it.read] }
  stream("").then { it.pos = 3; it.ungetbyte(0x141); it << 1 << :b; it.string }
  stream("abc", "a+").then { it.rewind; it.puts(1, [2, [nil]]); it.print(3); it.printf("%03d", 4); it.putc(65); it.string }
  stream("".encode("UTF-16LE")).then { [it.write("é", 1), it.string.bytes] }
  stream("".encode("Shift_JIS")).write("🍣")
  stream("abcdef").then { buffer = +"é"; [it.read(2, buffer).encoding, it.pread(2, 3), it.read_nonblock(9), it.read(1), it.read] }
  stream("abc").then { copy = it.dup; copy.getc; copy.close; [it.getc, it.closed?, copy.closed?] }
  stream("abc").then { it.truncate(5); it.seek(-1, IO::SEEK_END); [it.read, it.size] }
  stream("abc").seek(-4, IO::SEEK_END)
  stream("abc").then { it.pos = StringIO::MAX_LENGTH; it.write("x") }
  StringIO.new("abc".freeze).write("x")
  StringIO.new("abc".freeze, "w")
  stream("abc", "w").read
  (stream("abc").freeze.read rescue $!.class)
  StringIO.new(nil).then { [it.write("x"), it.gets, it.string, it.size] }
  StringIO.open(+"abc") { it }.then { [it.closed?, it.string] }
  Class.new(StringIO) { def write(*parts) = super(*parts.map { it.to_s.upcase }) }.new.then { it << "a"; it.puts("b"); it.string }
  Class.new(StringIO) { def getc = "x" }.new(+"ab").then { [it.readchar, it.each_char.to_a] }
RUBY
