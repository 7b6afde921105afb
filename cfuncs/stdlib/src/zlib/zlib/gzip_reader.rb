# Reading the gzip format. `@packed` has what was read from the IO and not yet inflated, and `@text` what is inflated.

module Zlib
  class GzipReader < GzipFile
    include Enumerable

    def self.open(path, &) = wrap(File.open(path, "rb"), &)

    def self.zcat(io, options = {}, &)
      text = nil
      loop do
        reader = new(io, **options)
        block_given? ? reader.each(&) : (text ? text << reader.read : text = reader.read)
        unused = reader.unused
        reader.finish
        io.pos -= unused.bytesize if unused
        return text if io.eof?
      end
    end

    def initialize(io, options = {})
      attach(io, Inflate.new(-MAX_WBITS), options)
      @bytes_read = 0
      start
    end

    def lineno = stream && @lineno
    def pos = stream.total_out - @text.bytesize
    alias tell pos
    alias total_out pos
    def total_in = stream.total_in
    def eof? = !fill(1)
    alias eof eof?

    def lineno=(number)
      @lineno = stream && number.to_int
    end

    def unused
      return unless stream.finished? && @text.empty?
      check_footer
      @packed.dup unless @packed.empty?
    end

    def rewind
      stream.reset
      @io.seek(-@bytes_read, IO::SEEK_CUR)
      @bytes_read = 0
      start
      0
    end

    def read(length = nil, buffer = nil)
      raise ArgumentError, "negative length #{length} given" if length && length < 0
      fill(length || Float::INFINITY)
      text = length ? (take(length) unless @text.empty? && length > 0) : decode(take(@text.bytesize))
      buffer ? buffer.replace(text || "") && text && buffer : text
    end

    def readpartial(length, buffer = nil)
      raise ArgumentError, "negative length #{length} given" if length < 0
      at_end unless length == 0 || fill(1)
      buffer ? buffer.replace(take(length)) : take(length)
    end

    def getbyte = read(1)&.getbyte(0)
    def readbyte = getbyte || at_end
    def readchar = getc || at_end
    def readline(...) = gets(...) || at_end
    def readlines(*args, **options) = each(*args, **options).to_a

    def getc
      fill(4)
      decode(take(@text.byteslice(0, 4).force_encoding(@encoding)[0].bytesize)) unless @text.empty?
    end

    def ungetbyte(byte) = ungetc((String === byte && !byte.empty? ? byte.getbyte(0) : [byte].pack("C").ord).chr)

    def ungetc(char)
      return ungetbyte(char) if Integer === char
      @text = stream && "".b.replace(char).force_encoding(Encoding::BINARY) << @text
      nil
    end

    def gets(separator = $/, limit = nil, chomp: false)
      separator, limit = $/, separator if Integer === separator
      limit = nil if limit && limit < 0
      return decode("".b) if limit == 0
      is_paragraph = separator == ""
      separator = is_paragraph ? "\n\n" : separator&.b
      skip_newlines if is_paragraph
      return unless fill(1)
      line = take(line_length(separator, limit))
      skip_newlines if is_paragraph
      @lineno += 1
      decode(chomp ? line.chomp(separator || "\n") : line)
    end

    def each(*args, **options)
      return enum_for(:each, *args, **options) unless block_given?
      while (line = gets(*args, **options)) do yield line end
      self
    end
    alias each_line each

    def each_byte
      return enum_for(:each_byte) unless block_given?
      while (byte = getbyte) do yield byte end
    end

    def each_char
      return enum_for(:each_char) unless block_given?
      while (char = getc) do yield char end
    end

    private

    def at_end = raise(EOFError, "end of file reached")
    def decode(bytes) = bytes.force_encoding(@encoding).then { @internal ? it.encode(@internal) : it }
    def take(length) = @text.byteslice(0, length).tap { @text = @text.byteslice(it.bytesize..) }
    def skip_newlines = (take(1) while fill(1) && @text.start_with?("\n"))
    def end_member = (check_footer if stream.finished? && @text.empty?)

    def line_length(separator, limit)
      from = 0
      until (found = separator && @text.byteindex(separator, from)) || limit && @text.bytesize >= limit + 4
        from = [@text.bytesize - (separator&.bytesize || 0), 0].max
        break unless fill(@text.bytesize + 1)
      end
      length = found ? found + separator.bytesize : @text.bytesize
      return length unless limit && limit < length
      # A line does not end inside a character.
      (limit..[limit + 3, length].min).find { @text.byteslice(0, it).force_encoding(@encoding).valid_encoding? } || limit
    end

    def read_more
      chunk = @io.respond_to?(:readpartial) ? @io.readpartial(2048) : @io.read(2048)
      return false if chunk.nil? || chunk.empty?
      @bytes_read += chunk.bytesize
      @packed << chunk.b
    rescue EOFError
      false
    end

    def take_packed(length)
      (read_more or return) while @packed.bytesize < length
      @packed.slice!(0, length)
    end

    def take_name
      (read_more or raise GzipFile::Error, "not in gzip format") until @packed.include?("\0")
      take_packed(@packed.index("\0") + 1).chop
    end

    def fail_with(type, message)
      raise type.new(message).tap { it.instance_variable_set(:@input, @packed.dup) unless @packed.empty? }
    end

    def start
      @packed, @text, @crc, @lineno, @checked = "".b, "".b, 0, 0, false
      nil while @packed.bytesize < 10 && read_more
      fail_with(GzipFile::Error, "not in gzip format") unless @packed.bytesize >= 10 && @packed.start_with?("\x1f\x8b".b)
      method, flags, @mtime, effort, @os_code = take_packed(10).unpack("x2C2VC2")
      raise GzipFile::Error, "unsupported compression method" unless method == 8
      raise GzipFile::Error, format("unknown flags 0x%02x", flags) if flags >= 32
      @level = effort & 4 > 0 ? BEST_SPEED : effort & 2 > 0 ? BEST_COMPRESSION : 6
      if flags & HAS_EXTRA > 0
        take_packed(2)&.then { take_packed(it.unpack1("v")) } or raise GzipFile::Error, "not in gzip format"
      end
      @name = take_name if flags & HAS_NAME > 0
      @comment = take_name if flags & HAS_COMMENT > 0
      take_packed(2) if flags & HAS_HEADER_CRC > 0
    end

    # Inflates until there are that many bytes, and says whether there are.
    def fill(length)
      until stream.finished? || @text.bytesize >= length
        raise GzipFile::Error, "unexpected end of file" if @packed.empty? && !read_more
        text = @stream.inflate(@packed)
        @packed = @stream.flush_next_out
        @crc = Zlib.crc32(text, @crc)
        @text << text
      end
      check_footer if @text.empty? && length > 0
      @text.bytesize >= length
    end

    def check_footer
      return if @checked
      @checked = true
      crc, length = (take_packed(8) || fail_with(NoFooter, "footer is not found")).unpack("V2")
      raise CRCError, "invalid compressed data -- crc error" unless crc == @crc
      raise LengthError, "invalid compressed data -- length error" unless length == @stream.total_out & 0xffffffff
    end
  end

  def gunzip(bytes) = GzipReader.wrap(Memory.new("".b.replace(bytes)), encoding: "BINARY", &:read)
  module_function :gunzip
end
