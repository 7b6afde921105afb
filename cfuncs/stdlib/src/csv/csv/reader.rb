require_relative "splitter"

class CSV
  # Makes rows from records: it finds the headers, and converts the fields.
  class Reader
    attr_reader :splitter, :headers

    def initialize(input, encoding, options, conversion, header_conversion)
      @splitter = Splitter.new(input, encoding, options)
      @conversion = conversion
      @header_conversion = header_conversion
      @uses_headers = options[:headers]
      @returns_headers = options[:return_headers]
      @keeps_unconverted = options[:unconverted_fields]
      @given, quoted = CSV.__send__(:given_headers, options)
      @headers = convert_headers(@given, quoted) if @given
    end

    def header_row? = @uses_headers && @headers.nil? ? true : false

    def shift
      return header_row(@given, []).tap { @given = nil } if @given && @returns_headers

      fields = @splitter.shift or return
      return read_headers(fields) if header_row?

      row = @conversion.apply(fields, @headers, @splitter.lineno, @splitter.quoted)
      finish(@headers ? Row.new(@headers, row) : row, fields)
    end

    private

    def read_headers(fields)
      @headers = convert_headers(fields, @splitter.quoted)
      @returns_headers ? header_row(fields, fields) : shift
    end

    def convert_headers(fields, quoted)
      @header_conversion.apply(fields, nil, @splitter.lineno, quoted).map { |name| String === name ? -name : name }
    end

    def header_row(fields, unconverted) = finish(Row.new(@headers, fields, true), unconverted)

    def finish(row, unconverted)
      return row unless @keeps_unconverted

      unconverted = unconverted.dup
      row.define_singleton_method(:unconverted_fields) { unconverted }
      row
    end
  end
  private_constant :Reader
end
