# Percent-encoding, as HTML's forms and JavaScript's components have it.
module URI
  ESCAPES = (0..255).to_h { |byte| [byte.chr, format("%%%02X", byte)] }.freeze
  FORM_ESCAPES = ESCAPES.merge(" " => "+").freeze
  private_constant :ESCAPES, :FORM_ESCAPES

  class << self
    def encode_www_form_component(text, encoding = nil) = encode_with(FORM_ESCAPES, text, encoding)
    def encode_uri_component(text, encoding = nil) = encode_with(ESCAPES, text, encoding)

    def decode_www_form_component(text, encoding = "UTF-8") = decode_strictly(text, text.b.tr("+", " "), encoding)

    def decode_uri_component(text, encoding = Encoding::UTF_8) = decode_strictly(text, text.b, encoding)

    def encode_www_form(fields, encoding = nil)
      fields.map do |name, value|
        name = encode_www_form_component(name, encoding)
        field = ->(item) { "#{name}=#{encode_www_form_component(item, encoding)}" unless item.nil? }
        value.respond_to?(:to_ary) ? value.to_ary.map(&field).join("&") : field.call(value) || name
      end.join("&").force_encoding(Encoding::US_ASCII)
    end

    def decode_www_form(text, encoding = Encoding::UTF_8, separator: "&", use__charset_: false, isindex: false)
      raise ArgumentError, "the input of URI.decode_www_form must be ASCII only string" unless text.ascii_only?

      encoding = Encoding.find(encoding)
      fields = text.b.each_line(separator).map { |field| field.delete_suffix(separator) }
      fields[0] = "=#{fields[0]}" if isindex && fields.any? && !fields[0].include?("=")
      pairs = fields.map { |field| field.partition("=").values_at(0, 2).map { |part| decode(part.tr("+", " ")) } }
      encoding = get_encoding(pairs.assoc("_charset_")&.last) || encoding if use__charset_
      pairs.each { |pair| pair.each { |part| part.force_encoding(encoding).scrub! } }
    end

    def get_encoding(label)
      label && Encoding.find(label.strip)
    rescue ArgumentError
      nil
    end

    private

    def encode_with(escapes, text, encoding)
      text = text.to_s
      if encoding && text.encoding != Encoding::BINARY && Encoding.find(encoding) != Encoding::BINARY
        text = text.encode(Encoding::UTF_8, invalid: :replace, undef: :replace)
        text = text.encode(encoding, fallback: ->(character) { "&##{character.ord};" })
      end
      text.b.gsub(/[^-*.0-9A-Z_a-z]/, escapes).force_encoding(Encoding::US_ASCII)
    end

    def decode(bytes) = bytes.gsub(/%\h\h/) { |code| code[1, 2].hex.chr }

    def decode_strictly(text, bytes, encoding)
      raise ArgumentError, "invalid %-encoding (#{text})" if bytes.match?(/%(?!\h\h)/)

      decode(bytes).force_encoding(encoding)
    end
  end
end
