# builtin: true

require "openssl"

module OpenSSL
  # IO's buffered methods, for a class that has `sysread` and `syswrite`. Everything is read as bytes.
  module Buffering
    include Enumerable

    BLOCK_SIZE = 16 * 1024

    # A String that stays binary.
    class Buffer < String
      def <<(bytes) = append_as_bytes(bytes)
      alias concat <<
    end

    attr_accessor :sync

    def initialize(*)
      super()
      @__input = "".b
      @__output = "".b
      @sync = @io.sync
    end

    def read(size = nil, buffer = nil)
      raise ArgumentError, "negative length #{size} given" if size && size < 0

      nil while (size.nil? || @__input.bytesize < size) && fill
      bytes = deliver(take(size || @__input.bytesize), buffer)
      bytes unless bytes.empty? && size && size > 0
    end

    def readpartial(most,
                    buffer = nil)
      most == 0 || !@__input.empty? ? deliver(take(most), buffer) : sysread(most, buffer)
    end

    def read_nonblock(most, buffer = nil, exception: true)
      most == 0 || !@__input.empty? ? deliver(take(most), buffer) : sysread_nonblock(most, buffer, exception:)
    end

    def gets(separator = $/, limit = nil, chomp: false) # rubocop:disable Style/SpecialGlobalVars
      return gets($/, separator, chomp:) if Integer === separator # rubocop:disable Style/SpecialGlobalVars

      limit = nil if limit&.negative?
      ending = find_line_end(String === separator ? separator.b : separator, limit)
      return if @__input.empty? && limit != 0

      line = take([ending&.end || @__input.bytesize, *limit].min)
      return line unless chomp && ending && line.bytesize == ending.end

      separator == "\n" ? line.chomp : line.byteslice(0, ending.begin)
    end

    def each(separator = $/) # rubocop:disable Style/SpecialGlobalVars
      return to_enum(:each, separator) unless defined?(yield)

      while (line = gets(separator))
        yield line
      end
    end
    alias each_line each

    def each_byte
      while (byte = getbyte)
        yield byte
      end
    end

    def readlines(separator = $/) = each(separator).to_a # rubocop:disable Style/SpecialGlobalVars
    def readline(...) = gets(...) || raise(EOFError, "end of file reached")
    def getc = read(1)
    def readchar = getc || raise(EOFError, "end of file reached")
    def getbyte = read(1)&.getbyte(0)
    def readbyte = getbyte || raise(EOFError, "end of file reached")
    def eof? = @__input.empty? && !fill
    alias eof eof?

    def ungetc(character)
      @__input = "".b.append_as_bytes(character, @__input)
      nil
    end

    def write(*parts)
      before = @__output.bytesize
      @__output.append_as_bytes(*parts.map(&:to_s))
      count = @__output.bytesize - before
      drain if @sync || @__output.bytesize > BLOCK_SIZE
      count
    end

    def write_nonblock(text, exception: true) = flush && syswrite_nonblock(text, exception:)
    def <<(text) = tap { write(text) }
    def print(*parts) = write(*parts).then { nil }
    def printf(template, *values) = print(template % values)
    def flush = tap { drain }

    def puts(*lines)
      lines = lines.empty? ? [""] : lines.flatten.map(&:to_s)
      print(*lines.flat_map { |line| line.getbyte(-1) == 10 ? [line] : [line, "\n"] })
    end

    def close
      begin
        flush
      rescue StandardError
        @__output.clear
      end
      sysclose
    end

    private

    def deliver(bytes, buffer) = buffer ? buffer.replace(bytes) : bytes

    def take(count)
      bytes = @__input.byteslice(0, count)
      @__input = @__input.byteslice(bytes.bytesize..)
      bytes
    end

    # Whether there was more.
    def fill
      return false if @__is_at_end

      more = sysread(BLOCK_SIZE)
      @__input.append_as_bytes(more)
      true
    rescue EOFError
      @__is_at_end = true
      false
    end

    # Reads until the separator is there, and gives its place. There is none at the end, or at the limit.
    def find_line_end(separator, limit)
      from = 0
      until (found = locate(separator, from))
        from = [@__input.bytesize - separator.bytesize, 0].max if String === separator
        return if (limit && @__input.bytesize >= limit) || !fill
      end
      found
    end

    def locate(separator, from)
      case separator
      when Regexp then separator.match(@__input)&.then { |found| found.begin(0)...found.end(0) }
      when String then @__input.byteindex(separator, from)&.then { |at| at...(at + separator.bytesize) }
      end
    end

    # One thread at a time writes, and it also sends what the others add meanwhile.
    def drain
      (@__writing ||= Thread::Mutex.new).synchronize do
        until @__output.empty?
          count = syswrite(@__output.byteslice(0, BLOCK_SIZE))
          @__output = @__output.byteslice(count..)
        end
      end
    end
  end
end
