# builtin: true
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

    def avail_in = engine && @__input.bytesize
    def avail_out = engine && 0
    def avail_out=(_size)
      engine
    end

    def total_in = engine.totals[0]
    def total_out = engine.totals[1]
    def adler = engine.checksum
    def data_type = engine.data_type
    def finished? = engine && @__finished
    alias stream_end? finished?
    def closed? = @__engine.nil?
    alias ended? closed?

    def close
      engine.release
      @__engine = nil
    end
    alias end close

    def reset
      engine.release
      start
    end

    def finish(&) = run("", FINISH, &) || take_output(&)
    def flush_next_out(&) = take_output(&)
    def flush_next_in = @__input.tap { @__input = "".b }

    private

    def initialize_copy(_)
      @__lock = nil
      @__engine, @__input, @__output = engine.copy, @__input.dup, @__output.dup
    end

    def engine = @__engine || raise(Error, "stream is not ready")
    def bytes_of(text) = "".b.replace(text).force_encoding(Encoding::BINARY)

    def start
      @__engine, @__input, @__output, @__finished = new_engine, "".b, "".b, false
      nil
    end

    # One thread at a time runs a stream, since the engine lets others run meanwhile.
    def run(text, flush, &) = (@__lock ||= Thread::Mutex.new).synchronize { run_engine(text, flush, &) }

    # With a block, the output is yielded in whole chunks until the stream ends.
    def run_engine(text, flush)
      @__input = @__input.empty? ? bytes_of(text) : @__input << bytes_of(text)
      until finished?
        used, reason = engine.run(@__input, flush, @__output, block_given? ? CHUNK : UNLIMITED)
        @__input = @__input.byteslice(used..)
        case reason
        when :end then @__finished = true
        when :full then yield take_output
        when :dictionary then supply_dictionary
        else flush == FINISH ? raise(BufError, "buffer error") : break
        end
      end
    end

    def take_output
      return if block_given? && !@__finished
      output, @__output = @__output, "".b
      return output unless block_given?
      yield output
      nil
    end
  end

  class Deflate < ZStream
    def self.deflate(text, level = nil, &)
      return Engine.deflate_whole(text, level || DEFAULT_COMPRESSION) unless block_given?

      stream = Deflate.new(level)
      stream.deflate("".b.replace(text), FINISH, &)
    ensure
      stream&.close
    end

    def initialize(level = nil, window_bits = nil, memory_level = nil, strategy = nil)
      @__settings = [level || DEFAULT_COMPRESSION, window_bits || MAX_WBITS, memory_level || DEF_MEM_LEVEL, strategy || DEFAULT_STRATEGY]
      start
    end

    def deflate(text, flush = NO_FLUSH, &)
      feed(text, flush || NO_FLUSH, &)
      take_output(&)
    end

    def <<(text) = tap { feed(text, NO_FLUSH) }
    def flush(flush = SYNC_FLUSH, &) = deflate("", flush, &)

    def params(level, strategy)
      @__settings[0], @__settings[3] = level || DEFAULT_COMPRESSION, strategy || DEFAULT_STRATEGY
      run("", 5) if total_in > 0
      engine.tune(@__settings[0], @__settings[3])
    end

    def set_dictionary(words)
      engine.dictionary = words
      words
    end

    private

    def new_engine = Engine.deflating(*@__settings)

    def feed(text, flush, &)
      return run("", FINISH, &) if text.nil?
      raise StreamError, "stream error" if finished? && (flush != FINISH || text != "") && (flush != NO_FLUSH || text != "")
      run(text, flush, &) unless flush == NO_FLUSH && text == ""
    end
  end

  class Inflate < ZStream
    def self.inflate(text, &)
      whole = Engine.inflate_whole(text) unless block_given?
      return whole if whole

      stream = Inflate.new
      stream.__send__(:run, text, FINISH, &)
      stream.flush_next_out(&)
    ensure
      stream&.close
    end

    def initialize(window_bits = nil)
      @__window_bits, @__dictionaries = window_bits || MAX_WBITS, {}
      start
    end

    # What follows the end of the stream passes through.
    def inflate(text, buffer: nil, &)
      raise TypeError, "buffer argument must be a string" unless buffer.nil? || String === buffer
      return inflate(text) { yield buffer.replace(it) } if buffer && block_given?
      if finished?
        output = text.nil? ? take_output(&) : "".b
        @__output << bytes_of(text) if text
      else
        text.nil? ? run("", FINISH, &) : run(text, SYNC_FLUSH, &)
        output = take_output(&)
        @__output << flush_next_in if @__finished
      end
      buffer && output ? buffer.replace(output) : output
    end

    def <<(text)
      return tap { @__output << bytes_of(text) if text } if finished?
      text.nil? ? run("", FINISH) : run(text, SYNC_FLUSH)
      @__output << flush_next_in if @__finished
      self
    end

    def add_dictionary(words)
      @__dictionaries[Zlib.adler32(words)] = words
      nil
    end

    def set_dictionary(words)
      engine.dictionary = words
      words
    end

    def sync(text)
      @__input << bytes_of(text)
      used, found = engine.sync(@__input)
      @__input = @__input.byteslice(used..)
      found
    end

    def sync_point? = engine.sync_point?

    private

    def new_engine = Engine.inflating(@__window_bits)
    def supply_dictionary = engine.dictionary = @__dictionaries[adler] || raise(NeedDict, "need dictionary")
  end
end

require "zlib/gzip"
require "zlib/gzip_reader"
