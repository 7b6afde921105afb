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
      def path = @io.path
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

    def to_io = stream && @io
    def crc = stream && @crc
    def level = stream && @level
    def os_code = stream && @os_code
    def mtime = stream && Time.at(@mtime || 0)
    def orig_name = stream && @name.dup
    def comment = stream && @comment.dup
    def sync = stream && @sync
    def external_encoding = @encoding
    def closed? = @stream.nil?
    def close = finish.tap { it.close if it.respond_to?(:close) }

    def sync=(flag)
      @sync = stream && !!flag
    end

    def finish
      stream
      begin
        end_member
      ensure
        @stream = nil
      end
      @io
    end

    private

    def stream = @stream || raise(Error, "closed gzip stream")

    def attach(io, stream, options)
      @io, @stream, @crc, @sync = io, stream, 0, false
      external, internal = options[:encoding]&.to_s&.split(":")
      @encoding = Encoding.find(options[:external_encoding] || external || Encoding.default_external)
      @internal = options[:internal_encoding] || internal
      extend Path if io.respond_to?(:path)
    end
  end

  class GzipWriter < GzipFile
    def self.open(path, level = nil, strategy = nil, &) = wrap(File.open(path, "wb"), level, strategy, &)

    def initialize(io, level = nil, strategy = nil, **options)
      @level, @os_code = level || DEFAULT_COMPRESSION, OS_CODE
      attach(io, Deflate.new(level, -MAX_WBITS, DEF_MEM_LEVEL, strategy), options)
    end

    def mtime=(time)
      @mtime = check_header && Integer(time)
    end

    def orig_name=(name)
      @name = check_header && String.new(name)[/\A[^\0]*/]
    end

    def comment=(text)
      @comment = check_header && String.new(text)[/\A[^\0]*/]
    end

    def pos = stream.total_in
    alias tell pos
    alias total_in pos
    def total_out = stream.total_out

    def write(*objects)
      objects.sum do |object|
        text = object.to_s
        text = text.encode(@encoding) if @internal && @encoding != Encoding::BINARY
        @crc = Zlib.crc32(text, @crc)
        send_out(stream.deflate(text, @sync ? SYNC_FLUSH : NO_FLUSH))
        text.bytesize
      end
    end

    def flush(flush = SYNC_FLUSH)
      send_out(stream.flush(flush))
      @io.flush if @io.respond_to?(:flush)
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

    def check_header = stream && (@started ? raise(GzipFile::Error, "header is already written") : true)

    def header
      flags = (@name ? HAS_NAME : 0) | (@comment ? HAS_COMMENT : 0)
      effort = { BEST_SPEED => 4, BEST_COMPRESSION => 2 }.fetch(@level, 0)
      texts = [@name, @comment].compact
      [0x1f, 0x8b, 8, flags, @mtime ||= Time.now.to_i, effort, @os_code, *texts].pack("C4VC2#{"Z*" * texts.size}")
    end

    def send_out(bytes)
      bytes, @started = header << bytes, true unless @started
      return if bytes.empty?
      @io.write(bytes)
      @io.flush if @sync && @io.respond_to?(:flush)
    end

    def end_member = send_out(stream.finish << [@crc, pos].pack("V2"))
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
