module Net
  # A reply. Its class tells its status. Its body is read when it is first asked for, or at the end of the exchange.
  class HTTPResponse
    include HTTPHeader

    class << self
      def body_permitted? = self::HAS_BODY
      def exception_type = self::EXCEPTION_TYPE

      # Reads the status and the header.
      def read_new(wire)
        line = wire.read_line or raise EOFError, "end of file reached"
        version, code, message = line.match(%r{\AHTTP(?:/(\d+\.\d+))?\s+(\d{3})(?:\s+(.*))?\z}i)&.captures
        raise HTTPBadResponse, "wrong status line: #{line.dump}" unless code

        response = (CODE_TO_OBJ[code] || CODE_CLASS_TO_OBJ[code[0]] || HTTPUnknownResponse).new(version, code, message)
        read_fields(wire).each { |name, value| response.add_field(name, value) }
        response
      end

      private

      def read_fields(wire)
        fields = []
        until (line = wire.read_line.to_s.rstrip).empty?
          next fields.last[1] = "#{fields.last[1]} #{line.strip}".strip if line.start_with?(" ", "\t") && fields.any?
          raise HTTPBadResponse, "wrong header line format" unless line.include?(":")

          fields << line.split(":", 2).map(&:strip)
        end
        fields
      end
    end

    attr_reader :http_version, :code, :message, :body_encoding
    attr_accessor :uri, :decode_content, :ignore_eof
    attr_writer :body
    alias msg message

    def initialize(http_version, code, message)
      @http_version = http_version
      @code = code
      @message = message
      @ignore_eof = true
      @is_read = @decode_content = @body_encoding = false
      initialize_http_header(nil)
    end

    def inspect = "#<#{self.class} #{@code} #{@message} readbody=#{@is_read}>"
    def code_type = self.class
    def error_type = self.class.exception_type
    def error! = raise(error_type.new([@code, *@message&.dump].join(" "), self))
    def value = (error! unless HTTPSuccess === self)
    def body = @body || read_body
    alias entity body

    # True takes the encoding from the header.
    def body_encoding=(encoding)
      @body_encoding = String === encoding ? Encoding.find(encoding) : encoding
    end

    # Adds the body to `sink`, or yields it piece by piece.
    def read_body(sink = nil, &block)
      raise IOError, "#{self.class}#read_body called twice" if @is_read && (sink || block)
      raise ArgumentError, "both arg and block given for HTTP method" if sink && block
      return @body if @is_read
      raise IOError, "attempt to read body out of block" unless @wire

      @body = collect(sink, &block) if @has_body
      @is_read = true
      @body
    end

    # Lends the connection for as long as the block runs, and then reads whatever is left.
    def reading_body(wire, may_have_body)
      @wire = wire
      @has_body = may_have_body && self.class.body_permitted?
      yield
      read_body
    ensure
      @wire = nil
    end

    private

    def collect(sink, &block)
      body = block ? nil : sink || "".b
      each_decoded_piece { |piece| block ? yield(piece) : body << piece }
      encoding = @body_encoding == true ? declared_encoding : @body_encoding
      encoding && String === body ? body.force_encoding(encoding) : body
    end

    def declared_encoding = URI.get_encoding(type_params.transform_keys(&:downcase)["charset"]&.delete('"'))

    def each_decoded_piece(&block)
      packing = self["content-encoding"]&.downcase if @decode_content && !key?("content-range")
      delete("content-encoding") if %w[gzip x-gzip deflate identity none].include?(packing)
      %w[gzip x-gzip deflate].include?(packing) ? each_inflated_piece(&block) : each_piece(&block)
    end

    def each_inflated_piece
      require "zlib"
      inflater = Zlib::Inflate.new(Zlib::MAX_WBITS + 32)
      emit = ->(piece) { yield piece.force_encoding(Encoding::BINARY) unless piece.empty? }
      each_piece { |packed| inflater.inflate(packed, &emit) }
      is_cut_off = !inflater.finished?
      emit.call(inflater.finish) unless inflater.total_in == 0 || (is_cut_off && @ignore_eof)
      self.content_length = inflater.total_out if key?("content-length")
    end

    def each_piece(&block)
      return each_chunk(&block) if chunked?

      length = content_length || range_length
      is_whole = @wire.each_piece(length, &block)
      @wire.close unless length && is_whole
      raise EOFError, "end of file reached" unless is_whole || (@ignore_eof && key?("content-length"))
    end

    def each_chunk(&block)
      loop do
        line = @wire.read_line or raise EOFError, "end of file reached"
        size = (line[/\h+/] or raise HTTPBadResponse, "wrong chunk size line: #{line}").hex
        break if size == 0
        raise EOFError, "end of file reached" unless @wire.each_piece(size, &block) && @wire.read_line
      end
      nil until @wire.read_line.to_s.empty?
    end
  end
end

require_relative "statuses"
