class CSV
  # Writes rows as lines, with quotes where a field needs them.
  class Writer
    attr_reader :headers, :lineno

    def initialize(output, encoding, options, header_conversion)
      @output = output
      @encoding = encoding
      @is_encoding_fixed = options[:encoding]
      @lineno = 0
      @uses_headers, @quotes_empty = options.values_at(:headers, :quote_empty)
      @conversion = Conversion.new({}, options[:write_converters], nil_value: options[:write_nil_value],
                                                                   empty_value: options[:write_empty_value])
      ending = options[:row_sep] == :auto ? "\n" : options[:row_sep]
      @comma, @quote, @ending = [options[:col_sep], options[:quote_char], ending].map do |text|
        text.to_s.encode(encoding)
      end
      @special = Regexp.union("\r".encode(encoding), "\n".encode(encoding), *@comma.chars, *@quote.chars)
      start(options, header_conversion)
    end

    def <<(row)
      row = row.fields if Row === row
      row = @headers.map { |header| row[header] } if Hash === row
      @headers ||= row if @uses_headers
      fields = @conversion.apply(row, nil, @lineno += 1, [])
      write(fields.each_with_index.map { |field, index| spell(field, index) }.join(@comma) << @ending)
    end

    def rewind = @lineno = 0

    private

    def start(options, header_conversion)
      given, quoted = CSV.__send__(:given_headers, options)
      @headers = given && header_conversion.apply(given, nil, 0, quoted)
      forced = options[:force_quotes]
      @forced = Array === forced ? forced.map { |column| column_index(column, forced) } : forced
      self << @headers if @headers && options[:write_headers]
    end

    def column_index(column, all)
      return column if Integer === column

      shown = "#{column.inspect}: #{all.inspect}"
      unless String === column || Symbol === column
        raise ArgumentError, ":force_quotes element must be field index or field name: #{shown}"
      end
      raise ArgumentError, ":headers is required when you use field name in :force_quotes: #{shown}" unless @headers

      @headers.index { |header| header.to_s == column.to_s }
    end

    def spell(field, index)
      is_forced = Array === @forced ? @forced.include?(index) : @forced
      return String.new(encoding: @encoding) if field.nil? && !is_forced

      text = String(field)
      text = text.encode(@encoding) unless @encoding.ascii_compatible?
      return text unless is_forced || (text.empty? ? @quotes_empty : text.valid_encoding? && text.match?(@special))

      @quote + (text.include?(@quote) ? text.gsub(@quote) { @quote * 2 } : text) + @quote
    end

    # A String takes the encoding of what is written to it, unless it has been given one.
    def write(line)
      if StringIO === @output && line.encoding != @output.external_encoding
        if @is_encoding_fixed
          line = line.encode(@output.external_encoding)
        elsif (common = Encoding.compatible?(@output.string, line))
          @output.set_encoding(common)
        end
      end
      @output << line
    end
  end
  private_constant :Writer
end
