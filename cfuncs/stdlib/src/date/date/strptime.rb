class Date
  # Reads a date whose format is given.
  class Reader
    # The field of each numeric directive, its most digits and its range.
    NUMBERS = {
      "d" => [:mday, 2, 1..31], "e" => [:mday, 2, 1..31], "H" => [:hour, 2, 0..24], "k" => [:hour, 2, 0..24],
      "I" => [:hour, 2, 1..12], "l" => [:hour, 2, 1..12], "j" => [:yday, 3, 1..366], "M" => [:min, 2, 0..59],
      "m" => [:mon, 2, 1..12], "S" => [:sec, 2, 0..60], "U" => [:wnum0, 2, 0..53], "W" => [:wnum1, 2, 0..53],
      "u" => [:cwday, 1, 1..7], "V" => [:cweek, 2, 1..53], "w" => [:wday, 1, 0..6], "y" => [:year, 2, 0..99],
      "g" => [:cwyear, 2, 0..99]
    }.freeze
    DIGITS = [nil, /\G\d/, /\G(?: \d|\d\d?)/, /\G\d{1,3}/].freeze
    DIRECTIVE = /%[-0^#_]?:{0,3}[EO]?.|./m

    def initialize(text)
      @text, @at, @fields = text, 0, {}
    end

    def read(format)
      parts = format.gsub(DIRECTIVE) { it.size > 1 && Format::COMPOUND[it[-1]] || it }.scan(DIRECTIVE)
      return unless parts.each_with_index.all? { |part, at| part.size > 1 ? directive(part, parts[at + 1]) : literal(part) }
      @fields[:leftover] = @text[@at..] if @at < @text.size
      %i[year cwyear].each { @fields[it] += @century * 100 if @fields[it] } if @century
      @fields[:hour] = @fields[:hour] % 12 + @half if @half && @fields[:hour]
      @fields
    end

    private

    def scan(pattern) = pattern.match(@text, @at)&.then { (@at = it.end(0)) && it[0] }
    def literal(character) = character.match?(/\s/) ? scan(/\G\s*/) : @text[@at] == character && @at += 1
    def put(name, value) = value && @fields[name] = value

    # A number of no fixed width gets its usual one when another follows at once.
    def wide(usual, following) = scan(following&.match?(/\A(?:\d|%.*[CdeGgHIjkLlMmNQSsUuVWwYy])\z/) ? /\G[-+]?\d{1,#{usual}}/ : /\G[-+]?\d+/)

    def directive(part, following)
      letter = part[-1]
      return number(letter) if NUMBERS.key?(letter)
      case letter
      when "A", "a" then put(:wday, scan(/\G(?:#{DAYNAMES.join("|")}|#{Format::WEEKDAY})/io)&.then { Format.weekday(it) })
      when "B", "b", "h" then put(:mon, scan(/\G(?:#{MONTHNAMES.compact.join("|")}|#{Format::MONTH})/io)&.then { Format.month(it) })
      when "C" then @century = wide(2, following)&.to_i
      when "Y", "G" then (@century = nil) || put(letter == "Y" ? :year : :cwyear, wide(4, following)&.to_i)
      when "L", "N" then put(:sec_fraction, wide(letter == "L" ? 3 : 9, following)&.then { Format.fraction(it) })
      when "P", "p" then @half = scan(/\G[ap](?:m|\.m\.)/i)&.then { it.match?(/p/i) ? 12 : 0 }
      when "s" then put(:seconds, scan(/\G-?\d+/)&.to_i)
      when "Q" then put(:seconds, scan(/\G-?\d+/)&.then { Rational(it.to_i, 1000) })
      when "Z", "z" then put(:zone, scan(/\G#{Format::ZONE}/o))&.tap { @fields[:offset] = Format.offset(it) }
      when "n", "t" then literal(" ")
      when "%" then literal("%")
      else part.each_char.all? { literal(it) }
      end
    end

    def number(letter)
      name, width, range = NUMBERS[letter]
      value = scan(DIGITS[width])&.to_i
      @century ||= value >= 69 ? 19 : 20 if value && "yg".include?(letter)
      put(name, value) if range.cover?(value)
    end
  end
  private_constant :Reader

  class << self
    def _strptime(text, format = usual_format) = Reader.new(Format.checked(text, nil)).read(Format.checked(format, nil))
    def strptime(text = new.to_s, format = usual_format, start = ITALY) = from_fields(_strptime(text, format), start)
    private def usual_format = self <= DateTime ? "%FT%T%z" : "%F"
  end
end
