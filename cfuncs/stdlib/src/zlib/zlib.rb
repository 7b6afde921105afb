# Zlib's streams. Input waits in one buffer and output in another, with a native engine between them.

module Zlib
  VERSION, ZLIB_VERSION = "3.2.3", zlib_version
  BINARY, ASCII, TEXT, UNKNOWN = 0, 1, 1, 2
  DEFAULT_COMPRESSION, NO_COMPRESSION, BEST_SPEED, BEST_COMPRESSION = -1, 0, 1, 9
  DEFAULT_STRATEGY, FILTERED, HUFFMAN_ONLY, RLE, FIXED = 0, 1, 2, 3, 4
  MAX_WBITS, DEF_MEM_LEVEL, MAX_MEM_LEVEL = 15, 8, 9
  NO_FLUSH, SYNC_FLUSH, FULL_FLUSH, FINISH = 0, 2, 3, 4
  %i[MSDOS AMIGA VMS UNIX VMCMS ATARI OS2 MACOS ZSYSTEM CPM TOPS20 WIN32 QDOS RISCOS].each_with_index do |name, code|
    const_set(:"OS_#{name}", code)
  end
  OS_CODE, OS_UNKNOWN = OS_UNIX, 255
  private_constant :Engine

  class Error < StandardError; end
  %i[StreamEnd NeedDict DataError StreamError MemError BufError VersionError InProgressError].each do |name|
    const_set(name, Class.new(Error))
  end

  module_function

  def deflate(...) = Deflate.deflate(...)
  def inflate(...) = Inflate.inflate(...)

  class ZStream
    CHUNK, UNLIMITED = 16_384, 2**62 - 1
    private_constant :CHUNK, :UNLIMITED

    def avail_in = engine && @input.bytesize
    def avail_out = engine && 0
    def avail_out=(_size)
      engine
    end

    def total_in = engine.totals[0]
    def total_out = engine.totals[1]
    def adler = engine.checksum
    def data_type = engine.data_type
    def finished? = engine && @finished
    alias stream_end? finished?
    def closed? = @engine.nil?
    alias ended? closed?

    def close
      engine
      @engine = nil
    end
    alias end close

    def reset
      engine
      start
    end

    def finish(&) = run("", FINISH, &) || take_output(&)
    def flush_next_out(&) = take_output(&)
    def flush_next_in = @input.tap { @input = "".b }

    private

    def initialize_copy(_)
      @engine, @input, @output = engine.copy, @input.dup, @output.dup
    end

    def engine = @engine || raise(Error, "stream is not ready")
    def bytes_of(text) = "".b.replace(text).force_encoding(Encoding::BINARY)

    def start
      @engine, @input, @output, @finished = new_engine, "".b, "".b, false
      nil
    end

    # With a block, the output is yielded in whole chunks until the stream ends.
    def run(text, flush)
      @input = @input.empty? ? bytes_of(text) : @input << bytes_of(text)
      until finished?
        used, reason = engine.run(@input, flush, @output, block_given? ? CHUNK : UNLIMITED)
        @input = @input.byteslice(used..)
        case reason
        when :end then @finished = true
        when :full then yield take_output
        when :dictionary then supply_dictionary
        else flush == FINISH ? raise(BufError, "buffer error") : break
        end
      end
    end

    def take_output
      return if block_given? && !@finished
      output, @output = @output, "".b
      return output unless block_given?
      yield output
      nil
    end
  end

  class Deflate < ZStream
    def self.deflate(text, level = nil, &)
      stream = Deflate.new(level)
      stream.deflate("".b.replace(text), FINISH, &)
    ensure
      stream&.close
    end

    def initialize(level = nil, window_bits = nil, memory_level = nil, strategy = nil)
      @settings = [level || DEFAULT_COMPRESSION, window_bits || MAX_WBITS, memory_level || DEF_MEM_LEVEL, strategy || DEFAULT_STRATEGY]
      start
    end

    def deflate(text, flush = NO_FLUSH, &)
      feed(text, flush || NO_FLUSH, &)
      take_output(&)
    end

    def <<(text) = tap { feed(text, NO_FLUSH) }
    def flush(flush = SYNC_FLUSH, &) = deflate("", flush, &)

    def params(level, strategy)
      @settings[0], @settings[3] = level || DEFAULT_COMPRESSION, strategy || DEFAULT_STRATEGY
      run("", 5) if total_in > 0
      engine.tune(@settings[0], @settings[3])
    end

    def set_dictionary(words)
      engine.dictionary = words
      words
    end

    private

    def new_engine = Engine.deflating(*@settings)

    def feed(text, flush, &)
      return run("", FINISH, &) if text.nil?
      raise StreamError, "stream error" if finished? && (flush != FINISH || text != "") && (flush != NO_FLUSH || text != "")
      run(text, flush, &) unless flush == NO_FLUSH && text == ""
    end
  end

  class Inflate < ZStream
    def self.inflate(text, &)
      stream = Inflate.new
      stream.__send__(:run, text, FINISH, &)
      stream.flush_next_out(&)
    ensure
      stream&.close
    end

    def initialize(window_bits = nil)
      @window_bits, @dictionaries = window_bits || MAX_WBITS, {}
      start
    end

    # What follows the end of the stream passes through.
    def inflate(text, buffer: nil, &)
      raise TypeError, "buffer argument must be a string" unless buffer.nil? || String === buffer
      if finished?
        output = text.nil? ? take_output(&) : "".b
        @output << bytes_of(text) if text
      else
        text.nil? ? run("", FINISH, &) : run(text, SYNC_FLUSH, &)
        output = take_output(&)
        @output << flush_next_in if @finished
      end
      buffer && output ? buffer.replace(output) : output
    end

    def <<(text)
      return tap { @output << bytes_of(text) if text } if finished?
      text.nil? ? run("", FINISH) : run(text, SYNC_FLUSH)
      @output << flush_next_in if @finished
      self
    end

    def add_dictionary(words)
      @dictionaries[Zlib.adler32(words)] = words
      nil
    end

    def set_dictionary(words)
      engine.dictionary = words
      run("", SYNC_FLUSH) unless @input.empty?
      words
    end

    def sync(text)
      @input << bytes_of(text)
      used, found = engine.sync(@input)
      @input = @input.byteslice(used..)
      found
    end

    def sync_point? = raise(NotImplementedError, "Zlib::Inflate#sync_point? is not implemented")

    private

    def new_engine = Engine.inflating(@window_bits)
    def supply_dictionary = engine.dictionary = @dictionaries[adler] || raise(NeedDict, "need dictionary")
  end
end

require "zlib/gzip"
require "zlib/gzip_reader"
