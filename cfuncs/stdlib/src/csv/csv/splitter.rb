require "strscan"
require_relative "lines"

class CSV
  # Cuts an input into records, and those into fields. Text in UTF-16 or UTF-32 is cut as UTF-8, and converted back.
  class Splitter
    NONE_QUOTED = [].freeze

    # `quoted` tells for each field of the last record whether it stood in quotes.
    attr_reader :line, :lineno, :quoted

    def initialize(input, encoding, options)
      @lines = Lines.new(input, options[:row_sep], encoding)
      @encoding = encoding
      @is_wide = !encoding.ascii_compatible?
      @lineno = 0
      @limit, @liberal = options.values_at(:max_field_size, :liberal_parsing)
      @skips_blanks, @skip_lines = options.values_at(:skip_blanks, :skip_lines)
      @comma = narrow(options[:col_sep].to_s)
      @quote = options[:quote_char] && narrow(options[:quote_char].to_s)
      @ending = narrow(row_sep)
      @blanks = options[:strip] == true ? " \t\f\v" : options[:strip] || nil
      check(options)
      prepare_patterns
    end

    def row_sep = @lines.separator
    def eof? = @lines.eof?

    # The fields of the next record, or nil at the end.
    def shift
      while (text = next_line)
        body = text.delete_suffix(@ending)
        next if @skip_lines && skipped?(body)
        next if @skips_blanks && body.empty?
        next if @blanks && body == text && text.sub(blank_pattern, "").empty?

        @line = text
        fields = @is_plain && !body.match?(@special) ? split_plain(body) : scan_record(text)
        @lineno += 1
        return fields unless @is_wide

        @line = @line.encode(@encoding)
        return fields.map { |field| field&.encode(@encoding) }
      end
    end

    private

    def narrow(text) = text.encode(@is_wide ? Encoding::UTF_8 : @encoding)

    def check(options)
      raise ArgumentError, ":col_sep must be 1 or more characters: #{options[:col_sep].inspect}" if @comma.to_s.empty?
      raise ArgumentError, ":quote_char has to be nil or a single character String" if @quote && @quote.size != 1
      unless @skip_lines.nil? || @skip_lines.respond_to?(:match)
        raise ArgumentError, ":skip_lines has to respond to #match: #{@skip_lines.inspect}"
      end
      return unless @blanks && [@comma[0], @comma[-1]].any? { |character| @blanks.include?(character) }

      strip, comma = [options[:strip], @comma].map { |shown| Regexp.escape(shown.to_s) }
      raise ArgumentError, "The provided strip (#{strip}) and col_sep (#{comma}) options are incompatible."
    end

    def prepare_patterns
      @is_plain = !@limit && !@blanks && !liberty?(:backslash_quote)
      @special = @quote ? /[\r\n#{Regexp.escape(@quote)}]/ : /(?!)/
      @cut = @comma == " " ? / / : @comma
    end

    # These are made only for a record that needs them.
    def unquoted_pattern
      @unquoted_pattern ||= begin
        stops = [@comma, @ending, *(["\r", "\n"] if @quote), *(@quote unless @liberal)].reject(&:empty?)
        /(?:(?!#{Regexp.union(stops).source}).)++/m
      end
    end

    def quoted_pattern
      @quoted_pattern ||= begin
        quote = Regexp.escape(@quote)
        liberty?(:backslash_quote) ? /(?:\\#{quote}|[^#{quote}]|#{quote * 2})*+/ : /(?:[^#{quote}]++|#{quote * 2})*+/
      end
    end

    def blank_pattern = @blank_pattern ||= /[#{Regexp.escape(narrow(@blanks))}]+/
    def liberty?(name) = Hash === @liberal && @liberal[name]
    def skipped?(body) = String === @skip_lines ? body.include?(narrow(@skip_lines)) : @skip_lines.match(body)

    def next_line
      text = @lines.shift or return
      raise InvalidEncodingError.new(@encoding, @lineno += 1) unless text.valid_encoding?

      @is_wide ? narrow(text) : text
    end

    def split_plain(body)
      @quoted = NONE_QUOTED
      body.split(@cut, -1).map! { |field| field unless field.empty? }
    end

    def scan_record(text)
      @scanner = StringScanner.new(@line = text.dup)
      @quoted = []
      fields = [scan_field]
      fields << scan_field while @scanner.skip(@comma)
      refuse(fault_after(fields)) unless @scanner.eos? || @scanner.rest == @ending
      fields == [nil] ? [] : fields
    end

    def scan_field
      @scanner.skip(blank_pattern) if @blanks
      is_quoted = @quote && @scanner.skip(@quote)
      @quoted << (is_quoted ? true : false)
      field = is_quoted ? scan_quoted : scan_unquoted
      refuse("Field size exceeded: #{field.size} > #{@limit}") if @limit && field && field.size > @limit
      field
    end

    def scan_unquoted
      field = @scanner.scan(unquoted_pattern) or return
      field.chop! while @blanks && !field.empty? && blank_pattern.match?(field[-1])
      liberty?(:backslash_quote) ? field.gsub("\\#{@quote}") { @quote } : field
    end

    def scan_quoted
      field = @scanner.scan(quoted_pattern)
      until @scanner.skip(@quote)
        refuse("Field size exceeded: #{field.size} > #{@limit}") if @limit && field.size > 2 * @limit
        @scanner << (next_line || refuse("Unclosed quoted field"))
        field << @scanner.scan(quoted_pattern)
      end
      field = unescape(field) if field.include?(@quote)
      @scanner.skip(blank_pattern) if @blanks
      @liberal && (rest = scan_unquoted) ? join_liberally(field, rest) : field
    end

    def unescape(field)
      @escape ||= Regexp.union(@quote * 2, *("\\#{@quote}" if liberty?(:backslash_quote)))
      field.gsub(@escape) { @quote }
    end

    # With text after them, the quotes are taken as text too.
    def join_liberally(field, rest)
      return "#{@quote}#{field}#{@quote}#{rest}" unless liberty?(:double_quote_outside_quote)

      "#{@quote}#{field}#{@quote unless field.empty?}#{rest.gsub(@quote * 2) { @quote }}"
    end

    def fault_after(fields)
      newline = @scanner.check(/\r\n|\r|\n/)&.inspect
      return "Illegal end-of-line sequence outside of a quoted field <#{newline}>" if @quoted.last && @liberal
      return "Any value after quoted field isn't allowed" if @quoted.last
      return "Illegal quoting" unless newline
      return "Unquoted fields do not allow new line <#{newline}>" if fields.last

      "New line must be <#{@ending.inspect}> not <#{newline}>"
    end

    # Reading can go on from the next line.
    def refuse(fault)
      @scanner.skip(/[^\r\n]*\r?\n?/)
      @lines.unshift(@scanner.rest.encode(@encoding)) unless @scanner.eos?
      raise MalformedCSVError.new(fault, @lineno += 1)
    end
  end
  private_constant :Splitter
end
