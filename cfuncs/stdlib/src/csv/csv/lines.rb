class CSV
  # The lines of an input, one at a time. Only `gets` is asked of the input, so it need not seek.
  class Lines
    SAMPLE_BYTES = 32_768

    attr_reader :separator

    def initialize(input, separator, encoding)
      @input = input
      @encoding = encoding
      @waiting = []
      @separator = separator == :auto ? detect_separator : separator.to_s.encode(encoding)
    end

    def shift
      line = @waiting.shift or return @input.gets(@separator)
      @waiting.empty? && !line.end_with?(@separator) && (rest = @input.gets(@separator)) ? line + rest : line
    end

    def unshift(line) = @waiting.unshift(line)
    def eof? = @waiting.empty? && @input.eof?

    private

    # It is whichever of CR, LF and CRLF comes first.
    def detect_separator
      cr, lf = ["\r", "\n"].map { |character| character.encode(@encoding) }
      sample = read_sample(cr, lf)
      separator = lf
      if (first_cr = sample.index(cr))
        separator = sample[first_cr + 1] == lf ? cr + lf : cr
      end
      @waiting = sample.lines(separator)
      separator
    end

    def read_sample(carriage_return, line_feed)
      sample = String.new(encoding: @encoding)
      while (chunk = @input.gets(line_feed, SAMPLE_BYTES))
        sample << chunk
        break if chunk.end_with?(line_feed) || (chunk.include?(carriage_return) && !chunk.end_with?(carriage_return))
      end
      sample
    rescue IOError, NoMethodError
      sample
    end
  end
  private_constant :Lines
end
