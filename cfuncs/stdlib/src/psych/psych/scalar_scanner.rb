# What a plain scalar means, and which classes a document may name.

module Psych
  class ClassLoader
    def load(name)
      return if name.nil? || name.empty?
      permit(name)
      name.split("::").inject(Object) do |owner, part|
        owner.const_defined?(part) ? owner.const_get(part) : library_class(name)
      end
    end

    def symbolize(name) = permit("Symbol") && name.to_sym

    private

    def permit(_name) = true

    def library_class(name)
      return require("bigdecimal").then { BigDecimal } if name == "BigDecimal"
      return Struct.const_get(name) if !name.include?("::") && Struct.const_defined?(name, false)
      raise ArgumentError, "undefined class/module #{name}"
    end

    class Restricted < ClassLoader
      def initialize(classes, symbols)
        @classes, @symbols = classes.map(&:to_s), symbols.map(&:to_s)
      end

      def symbolize(name) = @symbols.empty? || @symbols.include?(name) ? super : raise(DisallowedClass.new("load", "Symbol"))

      private

      def permit(name) = @classes.include?(name) || raise(DisallowedClass.new("load", name))
    end
  end

  class ScalarScanner
    WORDS = { "~" => nil, "null" => nil, "yes" => true, "true" => true, "on" => true, "no" => false, "false" => false,
              "off" => false, ".inf" => Float::INFINITY, "+.inf" => Float::INFINITY, "-.inf" => -Float::INFINITY,
              ".nan" => Float::NAN }.freeze
    INTEGER = /\A[-+]?(?:0|[1-9](?:[_,]?\d)*|0[_,]*[0-7][0-7_,]*|0b[_,]*[01][01_,]*|0x[_,]*\h[\h_,]*)\z/
    FLOAT = /\A[-+]?(?:\d[\d_,]*\.\d*|\.\d+)(?:[eE][-+]\d+)?\z/
    BASE_60 = /\A[-+]?\d[\d_]*(?::[0-5]?\d){1,2}(?:\.[\d_]*)?\z/
    DATE = /\A(\d{4})-(0?\d|1[0-2])-([0-2]?\d|3[01])\z/
    TIME = /\A(-?\d{4})-(\d\d?)-(\d\d?)(?:[Tt]|\s+)(\d\d?):(\d\d):(\d\d(?:\.\d*)?)\s*(?:(Z)|([-+])(\d\d?):?(\d\d)?)?\z/
    private_constant :WORDS, :BASE_60, :DATE

    attr_reader :class_loader

    def initialize(class_loader, strict_integer: false, parse_symbols: true)
      @class_loader, @strict_integer, @parse_symbols = class_loader, strict_integer, parse_symbols
    end

    def tokenize(text)
      case text.getbyte(0)
      when nil then nil
      when 48..57 then number(text)
      when 43, 45, 46 then WORDS.fetch(text.downcase) { number(text) }
      when 58 then @parse_symbols && text.match?(/\A:.+\z/) ? symbol(text) : text
      else text.bytesize > 5 ? text : WORDS.fetch(text.downcase, text)
      end
    end

    def parse_time(text)
      *fields, seconds, utc, sign, hours, minutes = (TIME.match(text) or raise ArgumentError, "not a time: #{text}").captures
      time = @class_loader.load("Time").utc(*fields.map(&:to_i), seconds.to_r)
      return utc ? time : time.localtime unless sign
      offset = (hours.to_i * 3600 + minutes.to_i * 60) * (sign == "-" ? -1 : 1)
      (time - offset).localtime(offset)
    end

    private

    def symbol(text) = @class_loader.symbolize(text[/\A:(["'])(.*)\1/, 2] || text[1..])

    def number(text)
      if INTEGER.match?(text) then @strict_integer && text.include?(",") ? text : Integer(digits(text))
      elsif FLOAT.match?(text) then Float(digits(text).sub(/\.(?!\d)/, ""))
      elsif TIME.match?(text) then parse_time(text)
      elsif (date = DATE.match(text)) then @class_loader.load("Date").then { it.new(*date.captures.map(&:to_i), it::GREGORIAN) }
      elsif BASE_60.match?(text)
        text.split(":").zip([3600, 60, 1]).sum { |part, unit| (text.include?(".") ? part.to_f : part.to_i) * unit }
      else text
      end
    rescue ArgumentError
      text
    end

    def digits(text) = text.match?(/[_,]/) ? text.delete("_,") : text
  end
end
