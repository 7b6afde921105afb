class CSV
  FieldInfo = Struct.new(:index, :line, :header, :quoted?)

  # rubocop:disable Naming/ConstantName
  ConverterEncoding = Encoding::UTF_8
  in_words = /(?:\w+,?\s+)?\w+\s+\d{1,2}/
  DateMatcher = /\A(?:#{in_words},?\s+\d{2,4}|\d{4}-\d\d-\d\d)\z/
  DateTimeMatcher = /\A(?:#{in_words}\s+\d{1,2}:\d{1,2}:\d{1,2},?\s+\d{2,4}
                      |\d{4}-\d\d-\d\d(?:[T\s]\d\d:\d\d(?::\d\d(?:\.\d+)?(?:[-+]\d\d(?::\d\d)?|Z)?)?)?)\z/x

  # A field that cannot be converted stays as it is.
  attempt = lambda do |&conversion|
    lambda do |field|
      (conversion.call(field.encode(ConverterEncoding)) if String === field) || field
    rescue ArgumentError, EncodingError
      field
    end
  end

  # Programs may add to these two.
  Converters = {
    integer: attempt.call { |text| Integer(text, exception: false) },
    float: attempt.call { |text| Float(text, exception: false) },
    numeric: %i[integer float],
    date: attempt.call { |text| Date.parse(text) if DateMatcher.match?(text) },
    date_time: attempt.call { |text| DateTime.parse(text) if DateTimeMatcher.match?(text) },
    time: attempt.call { |text| Time.parse(text) if DateTimeMatcher.match?(text) },
    all: %i[date_time numeric]
  }.dup
  HeaderConverters = {
    downcase: ->(header) { header.encode(ConverterEncoding).downcase },
    symbol: lambda do |header|
      header.encode(ConverterEncoding).downcase.gsub(/[^\s\w]/, "").split.join("_").to_sym
    end,
    symbol_raw: ->(header) { header.encode(ConverterEncoding).to_sym }
  }.dup
  # rubocop:enable Naming/ConstantName

  # Converters that a field goes through in turn, until it is no longer a String.
  class Conversion
    def initialize(known, given, nil_value: nil, empty_value: "", skips_nil: false)
      @known = known
      @steps = []
      @nil_value = nil_value
      @empty_value = empty_value
      @replaces_empty = empty_value != ""
      @skips_nil = skips_nil
      add(given) if given
    end

    def add(converter)
      case converter
      when Array then converter.each { |part| add(part) }
      when Symbol then add(@known.fetch(converter) { raise ArgumentError, "unknown converter: #{converter.inspect}" })
      else @steps << converter
      end
    end

    def to_a = @steps.map { |step| @known.key(step) || step }

    def apply(fields, headers, lineno, quoted)
      return fields if @steps.empty? && @nil_value.nil? && !@replaces_empty

      fields.each_with_index.map do |field, index|
        field = @empty_value if @replaces_empty && field == ""
        field = @nil_value if fields[index].nil?
        next if field.nil? && @skips_nil

        @steps.each do |step|
          info = FieldInfo.new(index, lineno, headers&.[](index), quoted[index] || false) unless step.arity == 1
          field = info ? step.call(field, info) : step.call(field)
          break unless String === field
        end
        field
      end
    end
  end
  private_constant :Conversion
end
