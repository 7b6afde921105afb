class OptionParser
  digits = /\d+(?:_\d+)*/
  integer = /0[0-7]*(?:_[0-7]+)*|0b[01]+(?:_[01]+)*|0x\h+(?:_\h+)*|#{digits}/i
  float = /(?:#{digits}(?:\.#{digits}?)?|\.#{digits})(?:e[-+]?#{digits})?/i

  # rubocop:disable Naming/ConstantName
  DecimalInteger = /\A[-+]?#{digits}\z/
  OctalInteger = /\A[-+]?(?:[0-7]+(?:_[0-7]+)*|0b[01]+(?:_[01]+)*|0x\h+(?:_\h+)*)\z/i
  DecimalNumeric = /\A[-+]?#{float}\z/
  # rubocop:enable Naming/ConstantName

  module Acceptables
    %i[DecimalInteger OctalInteger DecimalNumeric].each { |name| const_set(name, OptionParser.const_get(name)) }
  end

  # A fixed set of arguments, each with its value. An argument may be abbreviated.
  class Choices
    def initialize(choices)
      @values = choices.to_h { |name, *value| [name.to_s, value.fetch(0, name)] }
    end

    def names = @values.keys

    def match(text)
      name = @values.key?(text) ? text : Names.choose(text, @values) { raise AmbiguousArgument, text }
      name && [text, @values[name]]
    end

    def converter = ->(_text = nil, value = nil) { value }
  end
  private_constant :Choices

  # Turns the errors of Ruby's conversions into the parser's own.
  strictly = lambda do |&conversion|
    proc do |text|
      text && conversion.call(text)
    rescue ArgumentError, RegexpError, EncodingError, ZeroDivisionError
      raise InvalidArgument, text
    end
  end
  number = ->(text) { text.match?(/\A[-+]?#{integer}\z/o) ? Integer(text) : text.to_f }
  truths = Choices.new({ "yes" => true, "true" => true, "+" => true, "no" => false, "false" => false, "nil" => false,
                         "-" => false })

  accept(Object) { |text| text.nil? || text }
  accept(NilClass) { |text| text }
  accept(String, /.+/m) { |text| text }
  accept(Array) { |text| text&.split(",")&.map { |item| item unless item.empty? } }
  accept(TrueClass, truths) { |text, value| text.nil? || value }
  accept(FalseClass, truths) { |text, value| !text.nil? && value }
  accept(Integer, /\A[-+]?#{integer}\z/, &strictly.call { |text| Integer(text) })
  accept(Float, DecimalNumeric, &strictly.call(&:to_f))
  accept(DecimalInteger, DecimalInteger, &strictly.call { |text| Integer(text, 10) })
  accept(OctalInteger, OctalInteger, &strictly.call { |text| Integer(text, 8) })
  accept(DecimalNumeric, DecimalNumeric, &strictly.call(&number))

  real = /#{integer}|#{float}/
  ratio = strictly.call { |text| text.include?("/") ? Rational(*text.split("/")) : number.call(text) }
  accept(Numeric, %r{\A[-+]?#{real}(?:/#{real})?\z}, &ratio)

  regexp = strictly.call do |text|
    source, letters = text.match(%r{\A/(.*)/([[:alpha:]]*)\z}m)&.captures || [text, ""]
    flags = { "i" => Regexp::IGNORECASE, "m" => Regexp::MULTILINE, "x" => Regexp::EXTENDED, "n" => Regexp::NOENCODING }
    encoding = { "e" => "EUC-JP", "s" => "Windows-31J", "u" => "UTF-8" }[letters[/[esu](?!.*[esu])/]]
    options = flags.sum { |letter, flag| letters.include?(letter) ? flag : 0 }
    encoding ? Regexp.new(source.encode(encoding), options | Regexp::FIXEDENCODING) : Regexp.new(source, options)
  end
  accept(Regexp, &regexp)
end
