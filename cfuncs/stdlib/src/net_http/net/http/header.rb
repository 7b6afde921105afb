module Net
  # The header fields of a request or a response. Their names are matched in any case.
  module HTTPHeader
    def initialize_http_header(fields)
      @header = {}
      fields&.each do |name, value|
        next if value.nil?

        value = value.strip
        if value.b.match?(/[\r\n]/)
          raise ArgumentError, "header #{name} has field value #{value.inspect}, this cannot include CR/LF"
        end

        @header[field_key(name)] = [value]
      end
    end

    def [](name) = @header[name.to_s.downcase]&.join(", ")
    def key?(name) = @header.key?(name.to_s.downcase)
    def get_fields(name) = @header[name.to_s.downcase]&.dup
    def delete(name) = @header.delete(name.to_s.downcase)
    def fetch(name, ...) = @header.fetch(name.to_s.downcase, ...).then { |it| Array === it ? it.join(", ") : it }
    def add_field(name, value) = (@header[field_key(name)] ||= []).concat(field_values(value))
    def to_hash = @header.dup
    def size = @header.size
    alias length size

    def []=(name, value)
      value ? @header[field_key(name)] = field_values(value) : delete(name)
    end

    def each_header(&) = each_field(__method__, ->(name) { [name, self[name]] }, &)
    def each_name(&) = each_field(__method__, ->(name) { [name] }, &)
    def each_value(&) = each_field(__method__, ->(name) { [self[name]] }, &)
    def each_capitalized(&) = each_field(__method__, ->(name) { [capitalize(name), self[name]] }, &)
    def each_capitalized_name(&) = each_field(__method__, ->(name) { [capitalize(name)] }, &)
    alias each each_header
    alias each_key each_name
    alias canonical_each each_capitalized

    def chunked? = lists?("transfer-encoding", "chunked")
    def connection_close? = lists?("connection", "close") || lists?("proxy-connection", "close")
    def connection_keep_alive? = lists?("connection", "keep-alive") || lists?("proxy-connection", "keep-alive")
    def basic_auth(user, password) = self["authorization"] = basic_credentials(user, password)
    def proxy_basic_auth(user, password) = self["proxy-authorization"] = basic_credentials(user, password)

    def content_length
      return unless key?("content-length")

      digits = self["content-length"][/\d+/] or raise HTTPHeaderSyntaxError, "wrong Content-Length format"
      digits.to_i
    end

    def content_length=(length)
      self["content-length"] = length&.to_i
    end

    def content_type = main_type && [main_type, *sub_type].join("/")
    def main_type = media_type[0]
    def sub_type = media_type[1]

    def type_params
      self["content-type"].to_s.split(";").drop(1).to_h { |pair| pair.partition("=").values_at(0, 2).map(&:strip) }
    end

    def set_content_type(type, parameters = {})
      self["content-type"] = [type, *parameters.map { |name, value| "#{name}=#{value}" }].join("; ")
    end
    alias content_type= set_content_type

    def content_range
      return unless key?("content-range")

      unit, first, last = self["content-range"].match(%r{\A\s*(\w+)\s+(\d+)-(\d+)/(?:\d+|\*)})&.captures
      raise HTTPHeaderSyntaxError, "wrong Content-Range format" unless unit

      first.to_i..last.to_i if unit == "bytes"
    end

    def range_length = content_range&.size

    # Each is a Range, with negative numbers for the last bytes.
    def range
      text = self["range"] or return
      unless text.match?(/\Abytes=[-\d, \t]+\z/)
        raise HTTPHeaderSyntaxError, "invalid syntax for byte-ranges-specifier: '#{text}'"
      end

      text.scan(/(\d*)-(\d*)/).map do |first, last|
        next -last.to_i..-1 if first.empty?

        first.to_i..(last.empty? ? -1 : last.to_i)
      end
    end

    # Takes a Range, a start and a length, or a count of first bytes, which is negative for the last ones.
    def set_range(range, length = nil)
      return delete("range") unless range

      range = range...(range + length) if length
      range = range > 0 ? 0...range : range..-1 if Numeric === range
      last = range.end || -1
      last -= 1 if range.end && range.exclude_end?
      raise HTTPHeaderSyntaxError, "invalid range: #{range}" unless last == -1 || range.begin.between?(0, last)

      self["range"] = "bytes=#{range.begin}#{"-" if range.begin >= 0}#{last if last >= 0}"
    end
    alias range= set_range

    def set_form_data(fields, separator = "&")
      self.body = URI.encode_www_form(fields).gsub("&") { separator }
      self.content_type = "application/x-www-form-urlencoded"
    end
    alias form_data= set_form_data

    private

    def lists?(name, token) = self[name].to_s.downcase.split(",").any? { |item| item.strip == token }
    def media_type = self["content-type"].to_s[/[^;]*/].split("/").map(&:strip)
    def capitalize(name) = name.split("-").map(&:capitalize).join("-")
    def basic_credentials(user, password) = "Basic #{["#{user}:#{password}"].pack("m0")}"

    def each_field(method, describe)
      return enum_for(method) { size } unless block_given?

      @header.each_key { |name| yield(*describe.call(name)) }
    end

    # Neither a name nor a value may start another field.
    def field_key(name)
      raise ArgumentError, "header field name cannot include CR/LF" if name.to_s.b.match?(/[\r\n]/)

      name.to_s.downcase
    end

    def field_values(value)
      return value.flat_map { |item| field_values(item) } if Enumerable === value
      raise ArgumentError, "header field value cannot include CR/LF" if value.to_s.b.match?(/[\r\n]/)

      [value.to_s]
    end
  end
end
