# builtin: true
# Reading the gzip format. `@__packed` has what was read from the IO and not yet inflated, and `@__text` what is inflated.

module Zlib
  class GzipReader < GzipFile
    include Enumerable

    def self.open(path, *args, **options, &) = wrap(File.open(path, "rb"), *args, **options, &)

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
      @__bytes_read = 0
      start
    end

    def lineno = stream && @__lineno
    def pos = stream.total_out - @__text.bytesize
    alias tell pos
    alias total_out pos
    def total_in = stream.total_in
    def eof? = !fill(1)
    alias eof eof?

    def lineno=(number)
      @__lineno = stream && number.to_int
    end

    def unused
      return unless stream.finished? && @__text.empty?
      check_footer
      @__packed.dup unless @__packed.empty?
    end

    def rewind
      stream.reset
      @__io.seek(-@__bytes_read, IO::SEEK_CUR)
      @__bytes_read = 0
      start
      0
    end

    def read(length = nil, buffer = nil)
      raise ArgumentError, "negative length #{length} given" if length && length < 0
      fill(length || Float::INFINITY)
      text = length ? (take(length) unless @__text.empty? && length > 0) : decode(take(@__text.bytesize))
      buffer ? deliver(text || "".b, buffer, length) && text && buffer : text
    end

    def readpartial(length, buffer = nil)
      raise ArgumentError, "negative length #{length} given" if length < 0
      at_end unless length == 0 || fill(1)
      buffer ? deliver(take(length), buffer, length) : take(length)
    end

    def getbyte = read(1)&.getbyte(0)
    def readbyte = getbyte || at_end
    def readchar = getc || at_end
    def readline(...) = gets(...) || at_end
    def readlines(*args, **options) = each(*args, **options).to_a

    def getc
      fill(4)
      decode(take(@__text.byteslice(0, 4).force_encoding(@__encoding)[0].bytesize)) unless @__text.empty?
    end

    def ungetbyte(byte) = ungetc((String === byte && !byte.empty? ? byte.getbyte(0) : [byte].pack("C").ord).chr)

    def ungetc(char)
      return ungetbyte(char) if Integer === char
      @__text = stream && "".b.replace(char).force_encoding(Encoding::BINARY) << @__text
      nil
    end

    def gets(separator = $/, limit = nil, chomp: false)
      line = next_line(separator, limit, chomp)
      line && $_ = line
    end

    private def next_line(separator, limit, chomp)
      separator, limit = $/, separator if Integer === separator
      limit = nil if limit && limit < 0
      return decode("".b) if limit == 0
      is_paragraph = separator == ""
      separator = is_paragraph ? "\n\n" : separator&.b
      skip_newlines if is_paragraph
      return unless fill(1)
      line = take(line_length(separator, limit))
      skip_newlines if is_paragraph
      @__lineno += 1
      decode(chomp ? line.chomp(separator || "\n") : line)
    end

    def each(separator = $/, limit = nil, chomp: false)
      return enum_for(:each, separator, limit, chomp:) unless block_given?
      while (line = next_line(separator, limit, chomp)) do yield line end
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

    def deliver(text, buffer, is_counted) = buffer.replace(is_counted ? text.force_encoding(buffer.encoding) : text)
    def at_end = raise(EOFError, "end of file reached")
    def decode(bytes) = bytes.force_encoding(@__encoding).then { @__internal ? it.encode(@__internal) : it }
    def take(length) = @__text.byteslice(0, length).tap { @__text = @__text.byteslice(it.bytesize..) }
    def skip_newlines = (take(1) while fill(1) && @__text.start_with?("\n"))
    def end_member = (check_footer if stream.finished? && @__text.empty?)

    def line_length(separator, limit)
      from = 0
      until (found = separator && @__text.byteindex(separator, from)) || limit && @__text.bytesize >= limit + 4
        from = [@__text.bytesize - (separator&.bytesize || 0), 0].max
        break unless fill(@__text.bytesize + 1)
      end
      length = found ? found + separator.bytesize : @__text.bytesize
      return length unless limit && limit < length
      # A line does not end inside a character.
      (limit..[limit + 3, length].min).find { @__text.byteslice(0, it).force_encoding(@__encoding).valid_encoding? } || limit
    end

    def read_more
      chunk = @__io.respond_to?(:readpartial) ? @__io.readpartial(2048) : @__io.read(2048)
      return false if chunk.nil? || chunk.empty?
      @__bytes_read += chunk.bytesize
      @__packed << chunk.b
    rescue EOFError
      false
    end

    def take_packed(length)
      (read_more or return) while @__packed.bytesize < length
      @__packed.slice!(0, length)
    end

    def take_name
      (read_more or raise GzipFile::Error, "not in gzip format") until @__packed.include?("\0")
      take_packed(@__packed.index("\0") + 1).chop
    end

    def fail_with(type, message)
      raise type.new(message).tap { it.instance_variable_set(:@input, @__packed.dup) unless @__packed.empty? }
    end

    def start
      @__packed, @__text, @__crc, @__lineno, @__checked = "".b, "".b, 0, 0, false
      nil while @__packed.bytesize < 10 && read_more
      fail_with(GzipFile::Error, "not in gzip format") unless @__packed.bytesize >= 10 && @__packed.start_with?("\x1f\x8b".b)
      method, flags, @__mtime, effort, @__os_code = take_packed(10).unpack("x2C2VC2")
      raise GzipFile::Error, "unsupported compression method" unless method == 8
      raise GzipFile::Error, format("unknown flags 0x%02x", flags) if flags >= 32
      @__level = effort & 4 > 0 ? BEST_SPEED : effort & 2 > 0 ? BEST_COMPRESSION : DEFAULT_COMPRESSION
      if flags & HAS_EXTRA > 0
        take_packed(2)&.then { take_packed(it.unpack1("v")) } or raise GzipFile::Error, "not in gzip format"
      end
      @__name = take_name if flags & HAS_NAME > 0
      @__comment = take_name if flags & HAS_COMMENT > 0
      take_packed(2) if flags & HAS_HEADER_CRC > 0
    end

    # Inflates until there are that many bytes, and says whether there are.
    def fill(length)
      until stream.finished? || @__text.bytesize >= length
        raise GzipFile::Error, "unexpected end of file" if @__packed.empty? && !read_more
        text = @__stream.inflate(@__packed)
        @__packed = @__stream.flush_next_out
        @__crc = Zlib.crc32(text, @__crc)
        @__text << text
      end
      check_footer if @__text.empty? && length > 0
      @__text.bytesize >= length
    end

    def check_footer
      return if @__checked
      @__checked = true
      crc, length = (take_packed(8) || fail_with(NoFooter, "footer is not found")).unpack("V2")
      raise CRCError, "invalid compressed data -- crc error" unless crc == @__crc
      raise LengthError, "invalid compressed data -- length error" unless length == @__stream.total_out & 0xffffffff
    end
  end

  def gunzip(bytes)
    GzipReader.wrap(Memory.new("".b.replace(bytes)), encoding: "BINARY", &:read)
  rescue GzipFile::NoFooter => error
    raise error.input ? GzipFile::Error.new("unexpected end of file") : error
  end
  module_function :gunzip
end
