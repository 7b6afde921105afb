class CSV
  # Reading and writing whole files and Strings.
  class << self
    def open(source, mode = "r", **options)
      csv = open_stream(source, mode, options)
      return csv unless block_given?

      begin
        yield csv
      ensure
        csv.close
      end
    end

    def foreach(source, mode = "r", **options, &block)
      return to_enum(__method__, source, mode, **options) unless block

      self.open(source, mode, **options) { |csv| csv.each(&block) }
    end

    def read(source, **options) = self.open(source, **options, &:read)
    alias readlines read

    def table(source, **options)
      read(source, headers: true, converters: :numeric, header_converters: :symbol, **options)
    end

    def parse(text, **options, &block) = block ? new(text, **options).each(&block) : new(text, **options).read
    def parse_line(text, **options) = new(text, **options).shift
    def generate_lines(rows, **options) = generate(**options) { |csv| rows.each { |row| csv << row } }

    def generate(text = nil, **options)
      output = StringIO.new(text || String.new(encoding: options[:encoding] || Encoding::UTF_8))
      output.seek(0, IO::SEEK_END)
      yield new(output, **options)
      output.string
    end

    def generate_line(row, **options)
      texts = row.grep(String)
      encoding = options[:encoding] || (texts.find { |text| !text.ascii_only? } || texts.first || "").encoding
      generate(String.new(encoding:), **options) { |csv| csv << row }
    end

    # Copies rows from one place to another, through the block. Options with `in_` or `out_` in front are for one side.
    def filter(input = nil, output = nil, **options)
      reading = options_for(/\Ain(?:put)?_/, options)
      writing = options_for(/\Aout(?:put)?_/, options)
      source = new(input || ARGF, **reading)
      sink = new(output || $stdout, **writing)
      row = source.shift
      if writing[:write_headers] && writing[:headers] == true && Array === source.headers
        sink << source.headers.map(&:dup).tap { |headers| yield headers }
      end
      while row
        yield row
        sink << row
        row = source.shift
      end
    end

    # The same object each time that the data and the options are the same.
    def instance(data = $stdout, **options)
      csv = ((@instances ||= {}.compare_by_identity)[data] ||= {})[options] ||= new(data, **options)
      block_given? ? yield(csv) : csv
    end

    private

    def options_for(prefix, options)
      own = options.select { |name, _| name.match?(prefix) }
      shared = options.reject { |name, _| name.match?(/\A(?:in|out)(?:put)?_/) }
      shared.merge(own.transform_keys { |name| name.to_s.sub(prefix, "").to_sym })
    end

    def open_stream(source, mode, options)
      own, for_file = options.partition { |name, _| DEFAULT_OPTIONS.key?(name) }.map(&:to_h)
      for_file[:encoding] = "bom|utf-8" if names_no_encoding?(mode, for_file)
      stream = StringIO === source ? open_string(source.string, mode, for_file) : open_file(source, mode, for_file)
      new(stream, **own)
    rescue StandardError
      stream&.close
      raise
    end

    def names_no_encoding?(mode, options)
      Encoding.default_external == Encoding::UTF_8 && !options.key?(:encoding) && !options.key?(:external_encoding) &&
        String === mode && mode.match?(/\Ar[+tb]*\z/)
    end

    def open_string(text, mode, options)
      text = text.delete_prefix("\uFEFF") if options[:encoding] == "bom|utf-8" && text.encoding == Encoding::UTF_8
      StringIO.new(text, mode)
    end

    # UTF-16 and UTF-32 can be read only in binary mode.
    def open_file(path, mode, options)
      File.open(path, mode, **options)
    rescue ArgumentError => error
      raise unless mode == "r" && error.message.end_with?("needs binmode")

      options = { encoding: Encoding.default_external, **options } unless options.key?(:external_encoding)
      File.open(path, "rb", **options)
    end

    # The headers that the options name, and which of them stood in quotes.
    def given_headers(options)
      given = options[:headers]
      return [given, []] if Array === given
      return unless String === given

      separators = options.slice(:col_sep, :quote_char).merge(row_sep: :auto)
      splitter = Splitter.new(StringIO.new(given), given.encoding, separators)
      [splitter.shift, splitter.quoted]
    end
  end
end
