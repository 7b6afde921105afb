# IO.copy_stream goes through the read and write methods of a wrapper, such as a gzip stream, even if it has to_io.
require "zlib"; require "stringio"; require "tmpdir"
def t(label)
  puts "#{label}: #{yield.inspect}"
rescue StandardError, ScriptError => e
  puts "#{label}: #{e.class}: #{e.message.b.inspect.gsub(/0x\h+/, "0x")}"
end

class Upper
  def initialize(io) = @io = io
  def to_io = @io
  def write(text) = @io.write(text.upcase)
  def readpartial(*args) = @io.readpartial(*args).tap(&:upcase!)
end
Dir.mktmpdir do |dir|
  plain, packed, copy = %w[log log.gz copy].map { File.join(dir, it) }
  File.write(plain, "hello\n")
  t(:compress_path) { Zlib::GzipWriter.open(packed) { IO.copy_stream(plain, it) }; Zlib.gunzip(File.binread(packed)) }
  t(:compress_file) {
    Zlib::GzipWriter.open(packed) { |gz|
      File.open(plain) {
        IO.copy_stream(it, gz)
      }
    }; Zlib.gunzip(File.binread(packed))
  }
  File.binwrite(packed, Zlib.gzip("hello\n"))
  t(:expand_to_path) { [Zlib::GzipReader.open(packed) { IO.copy_stream(it, copy) }, File.read(copy)] }
  t(:expand_in_memory) {
    out = StringIO.new; IO.copy_stream(Zlib::GzipReader.new(StringIO.new(Zlib.gzip("abc"))), out); out.string
  }
  t(:compress_in_memory) {
    gz = Zlib::GzipWriter.new(StringIO.new); IO.copy_stream(StringIO.new("abc"), gz); Zlib.gunzip(gz.finish.string)
  }
  t(:own_writer) { File.open(copy, "w") { IO.copy_stream(plain, Upper.new(it)) }; File.read(copy) }
  t(:own_reader) { File.open(plain) { IO.copy_stream(Upper.new(it), copy) }; File.read(copy) }
end
