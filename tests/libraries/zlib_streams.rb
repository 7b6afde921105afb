require "stringio"
require "strscan"
require "zlib"
require_relative "show_lines"

def reader(text) = Zlib::GzipReader.new(StringIO.new(Zlib.gzip(text)))

show_lines <<~'RUBY'
  [1, 9, 1, nil].map { Zlib.deflate("abc" * 50, it).then { [it.unpack1("H*"), Zlib.inflate(it).size] } }
  Zlib.inflate(Zlib.deflate("abc" * 50)[0..-6])
  Zlib.inflate("not deflated")
  Zlib.inflate("#{Zlib.deflate("after a failure")}more")
  buffer = +""; sizes = []; Zlib::Inflate.new.inflate(Zlib.deflate("a" * 20_000), buffer:) { sizes << [it.size, it.equal?(buffer)] }; sizes
  Zlib::Inflate.new.sync_point?
  Zlib::Inflate.new.then { |stream| stream.inflate(Zlib.deflate("a" * 40_000)) { stream.inflate("x") } }
  Zlib::Deflate.new.then { |stream| Array.new(4) { Thread.new { stream.deflate("abc" * 60_000) } }.each(&:join); stream.total_in }
  reader("a\nb\n").then { [it.gets, $_, it.instance_variables, it.close.class] }
  Class.new(Zlib::Deflate) { def initialize = (super; @input = @engine = 1) }.new.then { Zlib.inflate(it.deflate("a", Zlib::FINISH)) }
  StringScanner.new("12").then { it.scan(/(?<a>1)/); [it.named_captures, it.scan(/(?<b>x)/), it.named_captures, it.reset.named_captures] }
RUBY
