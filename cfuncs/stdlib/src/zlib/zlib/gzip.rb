# builtin: true
# Writing the gzip format: a header, a raw deflate stream, then a checksum and a length.

module Zlib
  class GzipFile
    class Error < Zlib::Error
      attr_reader :input

      def inspect = input ? "#{super.chop}, input=#{input.inspect}>" : super
    end

    class NoFooter < Error; end
    class CRCError < Error; end
    class LengthError < Error; end

    module Path
      def path = @__io.path
    end

    HAS_HEADER_CRC, HAS_EXTRA, HAS_NAME, HAS_COMMENT = 2, 4, 8, 16
    private_constant :Path, :HAS_HEADER_CRC, :HAS_EXTRA, :HAS_NAME, :HAS_COMMENT

    def self.wrap(*args, **options)
      file = new(*args, **options)
      return file unless block_given?
      begin
        yield file
      ensure
        file.close unless file.closed?
      end
    end

    def to_io = stream && @__io
    def crc = stream && @__crc
    def level = stream && @__level
    def os_code = stream && @__os_code
    def mtime = stream && Time.at(@__mtime || 0)
    def orig_name = stream && @__name.dup
    def comment = stream && @__comment.dup
    def sync = stream && @__sync
    def external_encoding = @__encoding
    def closed? = @__stream.nil?
    def close = (finish.tap { it.close if it.respond_to?(:close) } unless closed?)

    def sync=(flag)
      @__sync = stream && !!flag
    end

    def finish
      stream
      begin
        end_member
      ensure
        @__stream&.close
        @__stream = nil
      end
      @__io
    end

    private

    def stream = @__stream || raise(Error, "closed gzip stream")

    def attach(io, stream, options)
      @__io, @__stream, @__crc, @__sync = io, stream, 0, false
      external, internal = options[:encoding]&.to_s&.split(":")
      @__encoding = Encoding.find(options[:external_encoding] || external || Encoding.default_external)
      @__internal = options[:internal_encoding] || internal
      extend Path if io.respond_to?(:path)
    end
  end

  class GzipWriter < GzipFile
    def self.open(path, *args, **options, &) = wrap(File.open(path, "wb"), *args, **options, &)

    def initialize(io, level = nil, strategy = nil, **options)
      @__level, @__os_code = level || DEFAULT_COMPRESSION, OS_CODE
      attach(io, Deflate.new(level, -MAX_WBITS, DEF_MEM_LEVEL, strategy), options)
    end

    def mtime=(time)
      @__mtime = check_header && Integer(time)
    end

    def orig_name=(name)
      @__name = check_header && String.new(name)[/\A[^\0]*/]
    end

    def comment=(text)
      @__comment = check_header && String.new(text)[/\A[^\0]*/]
    end

    def pos = stream.total_in
    alias tell pos
    alias total_in pos
    def total_out = stream.total_out

    def write(*objects)
      objects.sum do |object|
        text = object.to_s
        text = text.encode(@__encoding) if @__internal && @__encoding != Encoding::BINARY
        @__crc = Zlib.crc32(text, @__crc)
        send_out(stream.deflate(text, @__sync ? SYNC_FLUSH : NO_FLUSH))
        text.bytesize
      end
    end

    def flush(flush = SYNC_FLUSH)
      send_out(stream.flush(flush))
      @__io.flush if @__io.respond_to?(:flush)
      self
    end

    def <<(object) = tap { write(object) }
    def printf(*args) = (write(format(*args)) unless args.empty?; nil)
    def putc(char) = char.tap { write(String === char ? char[0] : (char.to_int & 255).chr) }
    def print(*objects) = (write(*objects); nil)

    def puts(*objects)
      write("\n") if objects.empty?
      objects.flatten.each { |object| (line = object.to_s).end_with?("\n") ? write(line) : write(line, "\n") }
      nil
    end

    private

    def check_header = stream && (@__started ? raise(GzipFile::Error, "header is already written") : true)

    def header
      flags = (@__name ? HAS_NAME : 0) | (@__comment ? HAS_COMMENT : 0)
      effort = { BEST_SPEED => 4, BEST_COMPRESSION => 2 }.fetch(@__level, 0)
      texts = [@__name, @__comment].compact
      [0x1f, 0x8b, 8, flags, @__mtime ||= Time.now.to_i, effort, @__os_code, *texts].pack("C4VC2#{"Z*" * texts.size}")
    end

    def send_out(bytes)
      bytes, @__started = header << bytes, true unless @__started
      return if bytes.empty?
      @__io.write(bytes)
      @__io.flush if @__sync && @__io.respond_to?(:flush)
    end

    def end_member = send_out(stream.finish << [@__crc, pos].pack("V2"))
  end

  # A String as the IO of `gzip` and `gunzip`.
  Memory = Struct.new(:bytes) do
    def write(more) = bytes << more
    def read(_length) = bytes.tap { self.bytes = nil }
  end
  private_constant :Memory

  def gzip(text, level: nil, strategy: nil)
    (GzipWriter.new(Memory.new("".b), level, strategy) << "".b.replace(text)).finish.bytes
  end
  module_function :gzip
end
