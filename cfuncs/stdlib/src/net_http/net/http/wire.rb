module Net
  # A socket, plain or TLS, on which each wait has a time limit.
  class HTTPWire
    BLOCK_BYTES = 16_384

    attr_reader :io

    # `settings` is asked for the limits at each wait, since they may change. `log` is told of all that passes.
    def initialize(io, settings, log)
      @io = io
      @settings = settings
      @log = log
      @buffer = "".b
    end

    def close = @io.close
    def closed? = @io.closed?
    def readable?(seconds) = !@buffer.empty? || @io.to_io.wait_readable(seconds)

    # Whether the server has hung up, or has sent what nothing asked for.
    def spoiled? = !@buffer.empty? || (readable?(0) && !(Symbol === @io.read_nonblock(1, exception: false)))

    def write(text)
      @log&.<<("<- #{text.dump}\n")
      until text.empty?
        written = patiently(@settings.write_timeout, WriteTimeout) { @io.write_nonblock(text, exception: false) }
        text = text.byteslice(written..)
      end
    end

    # The next line without its end, or nil if the stream ends first.
    def read_line
      searched = 0
      until (ending = @buffer.index("\n", searched))
        searched = @buffer.size
        @buffer << (receive or return)
      end
      take(ending + 1).chomp
    end

    # Yields pieces until there have been `count` bytes, and tells whether there were. With nil it reads to the end.
    def each_piece(count)
      until count == 0
        @buffer = receive || (return count.nil?) if @buffer.empty?
        piece = take([count, @buffer.size].compact.min)
        count &&= count - piece.size
        yield piece
      end
      true
    end

    # Runs a call that does not block, again and again until it is done.
    def patiently(seconds, error)
      while Symbol === (result = yield)
        @io.to_io.public_send(result, seconds) or raise error, (@io unless error == OpenTimeout)
      end
      result
    end

    private

    def receive
      piece = patiently(@settings.read_timeout, ReadTimeout) { @io.read_nonblock(BLOCK_BYTES, exception: false) }
      @log&.<<("-> #{piece.dump}\n") if piece
      piece
    end

    def take(count)
      taken = @buffer.byteslice(0, count)
      @buffer = @buffer.byteslice(count..)
      taken
    end
  end
  private_constant :HTTPWire
end
