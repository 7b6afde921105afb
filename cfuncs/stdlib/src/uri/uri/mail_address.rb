module URI
  # `mailto:` with addresses, and perhaps headers.
  class MailTo < Generic
    COMPONENT = %i[scheme to headers].freeze

    label = "[a-zA-Z0-9](?:[-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?"
    # A valid address, as HTML defines it.
    EMAIL_REGEXP = %r{\A[-a-zA-Z0-9.!\#$%&'*+/=?^_`{|}~]+@#{label}(?:\.#{label})*\z}
    text = "(?:%\\h\\h|[-!$'()*+,.0-9:;@A-Z_a-z~])*"
    HEADER_REGEXP = /\A#{text}=#{text}(?:&#{text}=#{text})*\z/

    def self.build(parts)
      to, headers = named_parts(parts).values_at(:to, :headers)
      if Array === headers || Hash === headers
        pairs = headers.map { |header| Array === header ? "#{header.first}=#{header.drop(1).join}" : header }
        headers = pairs.join("&")
      end
      super({ opaque: [Array(to).join(","), *(headers unless headers.to_s.empty?)].join("?") })
    end

    attr_reader :to, :headers

    def initialize(*parts)
      super
      @opaque ||= "?#{@query}" if @query
      raise InvalidComponentError, "missing opaque part for mailto URL" unless @opaque

      to, headers = @opaque.split("?", 2)
      unless to.to_s.split(/[,;]/, -1).all?(/\A[^@]+@[^@]+\z/)
        raise InvalidComponentError, "unrecognised opaque part for mailtoURL: #{@opaque}"
      end

      parts[10] ? self.to = to : set_to(to)
      parts[10] ? self.headers = headers : set_headers(headers)
    end

    def to=(to)
      to.to_s.split(/[,;]/).each do |address|
        is_escaped = address.match?(/\A(?:%\h\h|[-!$&'()*+.0-9:=@A-Z_a-z~])*\z/)
        next if is_escaped && EMAIL_REGEXP.match?(URI.decode_uri_component(address))

        raise InvalidComponentError, "an address in 'to' is invalid as URI #{address.dump}"
      end
      set_to(to)
    end

    def headers=(headers)
      unless headers.nil? || headers.empty? || HEADER_REGEXP.match?(headers)
        raise InvalidComponentError, "bad component(expected opaque component): #{headers}"
      end

      set_headers(headers)
    end

    def to_s
      query = @headers.map { |header| header.join("=") }.join("&")
      "#{@scheme}:#{@to}#{"?#{query}" unless query.empty?}#{"##{@fragment}" if @fragment}"
    end

    # The message that it stands for.
    def to_mailtext
      fields = @headers.map { |pair| pair.map { |part| URI.decode_www_form_component(part) } }
      recipients = [URI.decode_www_form_component(@to), *fields.select { |name, _| name == "to" }.map(&:last)]
      others = fields.filter_map { |name, value| "#{name.capitalize}: #{value}\n" unless %w[to body].include?(name) }
      "To: #{recipients.join(", ")}\n#{others.join}\n#{fields.to_h["body"]}\n"
    end
    alias to_rfc822text to_mailtext

    protected

    def set_to(to) = @to = to
    def set_headers(headers) = @headers = headers.to_s.split("&").map { |header| header.split("=", 2) }
  end

  register_scheme "MAILTO", MailTo
end
