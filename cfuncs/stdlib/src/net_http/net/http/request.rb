module Net
  # A request with any method.
  class HTTPGenericRequest
    include HTTPHeader

    attr_reader :method, :path, :uri, :body, :body_stream, :decode_content

    def initialize(method, has_body, response_has_body, target, fields = nil)
      @method = method
      @has_body = has_body
      @response_has_body = response_has_body
      URI::Generic === target ? aim_at_uri(target) : aim_at_path(target)
      initialize_http_header(fields)
      # Only what is asked for here is unpacked here.
      unless key?("accept-encoding") || key?("range")
        self["accept-encoding"] = "gzip;q=1.0,deflate;q=0.6,identity;q=0.3"
        @decode_content = response_has_body
      end
      self["accept"] ||= "*/*"
      self["user-agent"] ||= "Ruby"
      self["host"] ||= @uri&.authority
    end

    def inspect = "#<#{self.class} #{@method}>"
    def request_body_permitted? = @has_body
    def response_body_permitted? = @response_has_body

    def []=(name, value)
      @decode_content = false if name.to_s.casecmp?("accept-encoding")
      super
    end

    def body=(text)
      @body = text
      @body_stream = nil
    end

    def body_stream=(stream)
      @body_stream = stream
      @body = nil
    end

    # Each field is a name, a String or a stream, and perhaps a Hash with `filename` and `content_type`.
    def set_form(fields, type = "application/x-www-form-urlencoded", options = {})
      return set_form_data(fields) if type.casecmp?("application/x-www-form-urlencoded")
      raise ArgumentError, "invalid enctype: #{type}" unless type.casecmp?("multipart/form-data")

      boundary = options[:boundary] || Random.urandom(20).unpack1("H*")
      parts = fields.map { |name, value, details| "--#{boundary}\r\n".b << form_part(name, value, details || {}) }
      self.body = parts.join << "--#{boundary}--\r\n"
      set_content_type(type, "boundary" => boundary)
    end

    # Writes the request. The block is called between the header and the body, and tells whether to send that.
    def write_to(wire, target)
      line = "#{@method} #{target} HTTP/1.1"
      raise ArgumentError, "A Request-Line must not contain CR or LF" if line.b.match?(/[\r\n]/)

      body = @body || ("" if @has_body && !@body_stream)
      describe_body(body)
      wire.write([line, *each_capitalized.map { |name, value| "#{name.b}: #{value.b}" }, "", ""].map(&:b).join("\r\n"))
      return unless (body || @body_stream) && yield

      body ? wire.write(body) : write_stream(wire)
    end

    private

    def aim_at_uri(uri)
      raise ArgumentError, "not an HTTP URI" unless URI::HTTP === uri
      raise ArgumentError, "no host component for URI" if uri.hostname.to_s.empty?

      @uri = uri.dup
      @path = uri.request_uri
    end

    def aim_at_path(path)
      raise ArgumentError, "no HTTP request path given" unless path
      raise ArgumentError, "HTTP request path is empty" if path.empty?

      @path = path.dup
    end

    def describe_body(body)
      if body
        self.content_length = body.bytesize
        delete("transfer-encoding")
      elsif @body_stream && !content_length && !chunked?
        raise ArgumentError, "Content-Length not given and Transfer-Encoding is not `chunked'"
      end
    end

    def write_stream(wire)
      while (block = @body_stream.read(HTTPWire::BLOCK_BYTES)) && !block.empty?
        wire.write(chunked? ? "#{block.bytesize.to_s(16)}\r\n".b << block.b << "\r\n" : block)
      end
      wire.write("0\r\n\r\n") if chunked?
    end

    def form_part(name, value, details)
      quote = ->(text) { text.to_s.b.gsub(/["\\\r\n]/, '"' => '\"', "\\" => "\\\\", "\r" => "%0D", "\n" => "%0A") }
      filename = details.fetch(:filename) { File.basename(value.to_path) if value.respond_to?(:to_path) }
      head = "Content-Disposition: form-data; name=\"#{quote.call(name)}\"".b
      if filename
        type = field_values(details[:content_type] || "application/octet-stream").first
        head << "; filename=\"#{quote.call(filename)}\"\r\nContent-Type: #{type}"
      end
      head << "\r\n\r\n" << (value.respond_to?(:read) ? value.read : value.to_s).b << "\r\n"
    end
  end

  # A request whose class says what its method is.
  class HTTPRequest < HTTPGenericRequest
    def initialize(target, fields = nil)
      super(self.class::METHOD, self.class::REQUEST_HAS_BODY, self.class::RESPONSE_HAS_BODY, target, fields)
    end
  end

  class HTTP
    with_body = %w[Post Put Patch Propfind Proppatch Mkcol Lock Unlock]
    (with_body + %w[Get Head Delete Options Trace Copy Move]).each do |name|
      request = const_set(name, Class.new(HTTPRequest))
      request.const_set(:METHOD, name.upcase.freeze)
      request.const_set(:REQUEST_HAS_BODY, with_body.include?(name))
      request.const_set(:RESPONSE_HAS_BODY, name != "Head")
    end
  end
end
