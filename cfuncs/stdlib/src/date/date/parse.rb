# Reading dates: the standard forms, and guessing at any other.
class Date
  module Format
    COMPOUND = { "c" => "%a %b %e %H:%M:%S %Y", "D" => "%m/%d/%y", "x" => "%m/%d/%y", "F" => "%Y-%m-%d", "R" => "%H:%M",
                 "T" => "%H:%M:%S", "X" => "%H:%M:%S", "r" => "%I:%M:%S %p", "v" => "%e-%^b-%Y",
                 "+" => "%a %b %e %H:%M:%S %Z %Y" }.freeze
    # In hours.
    ZONES = {
      0 => "z ut utc gmt wet", 1 => "bst cet met mez wat west", 2 => "cest mest mesz eet sast cat", 3 => "eest msk eat",
      4 => "msd gst", 5 => "pkt", 5.5 => "ist", 7 => "ict wib", 8 => "sgt hkt awst", 9 => "jst kst", 9.5 => "acst",
      10 => "aest", 10.5 => "acdt", 11 => "aedt", 12 => "nzst", 13 => "nzdt", -2.5 => "ndt", -3 => "adt brt art",
      -3.5 => "nst", -4 => "edt ast", -5 => "est cdt", -6 => "cst mdt", -7 => "mst pdt", -8 => "pst akdt", -9 => "akst",
      -10 => "hst"
    }.flat_map { |hours, names| names.split.product([hours]) }.to_h
      .merge("abcdefghiklm".chars.zip(1..12).to_h, "nopqrstuvwxy".chars.zip(-1.downto(-12)).to_h).freeze
    MONTH, WEEKDAY = ABBR_MONTHNAMES.compact.join("|"), ABBR_DAYNAMES.join("|")
    ZONE = /(?:gmt|utc?)?[-+]\d+(?:[,.:]\d+(?::\d+)?)?|[a-z]+(?: (?:standard|daylight) time| dst)?\b/i

    fraction, zone = '(?:[.,](?<sec_fraction>\d+))?', '(?<zone>z|[-+]\d+(?::?\d\d)?)?'
    extended, basic = "(?<hour>\\d\\d):(?<min>\\d\\d)(?::(?<sec>\\d\\d)#{fraction})?", "(?<hour>\\d\\d)(?<min>\\d\\d)(?:(?<sec>\\d\\d)#{fraction})?"
    clock, month, day = '(?<hour>\d\d):(?<min>\d\d):(?<sec>\d\d)', "(?<mon>#{MONTH})", "(?<wday>#{WEEKDAY})"
    STANDARDS = {
      iso8601: [*['(?:(?<year>[-+]?\d{2,})|-)-(?<mon>\d\d)(?:-(?<mday>\d\d))?', '---(?<mday>\d\d)', '(?<year>[-+]?\d{2,})?-(?<yday>\d{3})',
                  '(?<cwyear>\d{4}|\d\d)?-w(?<cweek>\d\d)-(?<cwday>\d)', '(?:(?<year>\d{4}|\d\d)|--)(?<mon>\d\d)(?<mday>\d\d)',
                  '(?<year>\d{4}|\d\d)(?<yday>\d{3})', '(?<cwyear>\d{4}|\d\d)w(?<cweek>\d\d)(?<cwday>\d)']
                .map { "#{it}(?:t(?:#{extended}|#{basic})#{zone})?" }, extended + zone, basic + zone],
      rfc3339: ["(?<year>-?\\d{4})-(?<mon>\\d\\d)-(?<mday>\\d\\d)[t\\s]#{clock}#{fraction}(?<zone>z|[-+]\\d\\d:\\d\\d)"],
      xmlschema: ["(?<year>-?\\d{4,})(?:-(?<mon>\\d\\d)(?:-(?<mday>\\d\\d))?)?(?:t#{clock}#{fraction})?", clock + fraction,
                  '--(?<mon>\d\d)(?:-(?<mday>\d\d))?', '---(?<mday>\d\d)'].map { "#{it}(?<zone>z|[-+]\\d\\d:\\d\\d)?" },
      rfc2822: ["(?:#{day}\\s*,\\s*)?(?<mday>\\d\\d?)\\s+#{month}\\s+(?<year>-?\\d{2,})\\s+#{extended}\\s*(?<zone>[-+]\\d{4}|[a-z]+)"],
      httpdate: ["#{day}\\s*,\\s+(?<mday>\\d\\d)\\s+#{month}\\s+(?<year>-?\\d{4})\\s+#{clock}\\s+(?<zone>gmt)",
                 "#{day}[a-z]*day\\s*,\\s+(?<mday>\\d\\d)-#{month}-(?<year>\\d\\d)\\s+#{clock}\\s+(?<zone>gmt)",
                 "#{day}\\s+#{month}\\s+(?<mday>\\d\\d?)\\s+#{clock}\\s+(?<year>\\d{4})"],
      jisx0301: ["(?<era>[mtshr])?(?<era_year>\\d\\d)\\.(?<mon>\\d\\d)\\.(?<mday>\\d\\d)(?:t(?:#{extended}#{zone})?)?"]
    }.freeze

    class << self
      def month(name) = ABBR_MONTHNAMES.index(name[0, 3].capitalize)
      def weekday(name) = ABBR_DAYNAMES.index(name[0, 3].capitalize)
      def fraction(digits) = Rational(digits.to_i, 10**digits.size)
      def full_year(year, pivot = 69) = year + (year >= pivot ? 1900 : 2000)

      # In seconds, or nil if the zone is unknown.
      def offset(zone)
        name = zone.downcase
        return ($2.to_i * 60 + $3.to_i) * ($1 == "-" ? -60 : 60) if name =~ /\A([-+])([01]\d):?([0-5]\d)\z/
        return offset($`)&.+($1 == "standard time" ? 0 : 3600) if name =~ / (standard time|daylight time|dst)\z/
        name = { "eastern" => "est", "central" => "cst", "mountain" => "mst", "pacific" => "pst" }.fetch(name, name)
        return (ZONES[name] * 3600).to_i if ZONES.key?(name)
        sign, digits = name.match(/\A(?:gmt|utc?)?([-+])(\d[\d:.,]*)\z/)&.captures
        return unless sign
        return ("#{sign}#{digits.tr(",", ".")}".to_r * 3600).round if digits.match?(/[.,]/)
        hours, minutes, seconds = (digits.include?(":") ? digits.split(":") : "#{"0" * (digits.size % 2)}#{digits}".scan(/../)).map(&:to_i)
        (hours * 3600 + minutes.to_i * 60 + seconds.to_i) * "#{sign}1".to_i if hours < 24 && minutes.to_i < 60 && seconds.to_i < 60
      end

      def checked(text, limit)
        string = String.try_convert(text) or raise TypeError, "no implicit conversion of #{text.nil? ? "nil" : text.class} into String"
        raise ArgumentError, "string length too long: #{string.size}" if limit && string.size > limit
        string.encoding.ascii_compatible? ? string : raise(ArgumentError, "invalid string (not ASCII compatible)")
      end

      def standard(name, text)
        patterns = (@patterns ||= {})[name] ||= STANDARDS[name].map { /\A\s*#{it}\s*\z/i }
        found = patterns.lazy.filter_map { it.match(text) }.first or return name == :jisx0301 ? standard(:iso8601, text) : {}
        fields = found.named_captures(symbolize_names: true).compact.to_h { |field, part| [field, value(name, field, part)] }
        fields[:year] = fields.delete(:era_year) + Date.__send__(:era_base, fields.delete(:era) || "H") if name == :jisx0301
        fields[:offset] = offset(fields[:zone]) if fields[:zone]
        fields
      end

      private def value(standard, field, text)
        case field
        when :zone, :era then text
        when :sec_fraction then fraction(text)
        when :wday then weekday(text)
        when :mon then month(text) || text.to_i
        when :year, :cwyear then text.size < 4 ? full_year(text.to_i, standard == :rfc2822 ? 50 : 69) : text.to_i
        else text.to_i
        end
      end
    end
  end

  # Takes the weekday, the time and then the date out of free text.
  class Guess
    NUMBER, NAME, ERA = /'?-?\d+(?:st|nd|rd|th)?/i, /(#{Format::MONTH})[a-z]*\.?/i, /(?:(?:c\.?e\.?|b\.?c\.?(?:e\.?)?|a\.?d\.?)\s*)?/i
    CLOCK = /(?<!\d)(\d+)(?:\s*:\s*(\d+)(?:\s*:\s*(\d+)(?:[.,](\d+))?)?|h(?:\s*(\d+)m(?:\s*(\d+)s)?)?\b|(?=\s*[ap](?:m\b|\.m\.)))
             (?:\s*([ap])(?:m\b|\.m\.))?(?:\s*(#{Format::ZONE}))?/ix

    def initialize(text)
      @text, @fields = text.gsub(%r{[^-+',./:@[:alnum:]\[\]]+}, " "), {}
    end

    def fields(completes_year)
      take(/\b(#{Format::WEEKDAY})[^-\/\d\s]*/io) { @fields[:wday] = Format.weekday(it) }
      take(CLOCK) { |*parts| clock(*parts) }
      is_before_christ = @text.match?(/\b(?:bce?\b|b\.c\.)/i)
      named_month || numbers || fragments
      take(/\A\s*(\d\d?)\s*\z/) { |number| lone(number.to_i) }
      %i[year cwyear].select { @fields[it] }.each do |name|
        if is_before_christ then @fields[name] = 1 - @fields[name]
        elsif completes_year && !@has_full_year && @fields[name].between?(0, 99) then @fields[name] = Format.full_year(@fields[name])
        end
      end
      @fields[:offset] = Format.offset(@fields[:zone]) if @fields[:zone]
      @fields
    end

    private

    def take(pattern)
      found = pattern.match(@text) or return false
      @text = "#{found.pre_match} #{found.post_match}"
      yield(*found.captures)
      true
    end

    def store(**parts) = parts.each { |name, text| @fields[name] = text.to_s[/[-+]?\d+/].to_i if text }

    def clock(hour, minute, second, fraction, spelled_minute, spelled_second, half, zone)
      @fields[:zone] = zone if zone
      store(hour: half ? hour.to_i % 12 + (half.casecmp?("p") ? 12 : 0) : hour, min: minute || spelled_minute, sec: second || spelled_second)
      @fields[:sec_fraction] = Format.fraction(fraction) if fraction
    end

    def lone(number)
      if @fields[:hour] && !@fields[:mday] then store(mday: (number if number.between?(1, 31)))
      elsif @fields[:mday] && !@fields[:hour] then store(hour: (number if number <= 24))
      end
    end

    def year?(text) = text&.match?(/\A'|\d{3}/)

    # Whichever part can only be a year is the year.
    def date(year, month, day)
      year, day = day, year if year?(day) || year&.match?(/[a-z]\z/i)
      year, month, day = month, day, year if String === month && year?(month)
      @has_full_year = year&.match?(/\A[-+]|\d{3}/)
      store(year:, mon: month, mday: day&.delete("-"))
    end

    def named_month
      take(/('?(?<![\d-])\d+)(?:st|nd|rd|th)?[ .\/]*#{NAME}(?:[ ,.\/]*#{ERA}(#{NUMBER}))?/io) { |day, name, year| date(year, Format.month(name), day) } ||
        take(/('?-?\d+)-#{NAME}-('?-?\d+)/o) { |day, name, year| date(year, Format.month(name), day) } ||
        take(/\b#{NAME}[ \/-]*('?\d+)(?:st|nd|rd|th)?(?:(?:-|[ ,.\/]*)#{ERA}(#{NUMBER}))?/io) { |name, day, year| date(year, Format.month(name), day) }
    end

    def numbers
      take(/('?[-+]?\d+)-(\d+)-('?-?\d+)/) { |*parts| date(*parts) } ||
        take(/\b([mtshr])(\d+)\.(\d+)\.(\d+)/i) { |era, year, mon, mday| store(year: Date.__send__(:era_base, era) + year.to_i, mon:, mday:) } ||
        take(%r{('?-?\d+)/\s*('?\d+)(?:\D\s*('?-?\d+))?}) { |*parts| slashed(*parts) } ||
        take(/('?-?\d+)\.\s*('?\d+)\.\s*('?-?\d+)/) { |*parts| date(*parts) }
    end

    def slashed(first, second, third)
      return date(first, second, third) if third
      year?(first) ? date(first, second, nil) : year?(second) ? date(second, first, nil) : date(nil, first, second)
    end

    def fragments
      take(/\b(\d{4}|\d\d)?-?w(\d\d)(?:-?(\d))?\b/i) { |cwyear, cweek, cwday| store(cwyear:, cweek:, cwday:) } ||
        take(/--(\d\d)?-?(\d\d)\b/) { |mon, mday| store(mon:, mday:) } ||
        take(/\b(\d{4}|\d\d)-(\d{3})\b/) { |year, yday| store(year:, yday:) } ||
        take(/'(\d+)\b/) { store(year: it) } || take(/\b#{NAME}/o) { store(mon: Format.month(it)) } ||
        take(/(\d+)(?:st|nd|rd|th)\b/i) { store(mday: it) } ||
        take(/(?<!\d)(\d{2,14})(?:\s*t?\s*(\d{2,6})?(?:[.,](\d+))?)?(?:\s*(z\b|[-+]\d{1,4}\b))?/i) { |*parts| run_together(*parts) }
    end

    def run_together(digits, time, fraction, zone)
      layout = { 2 => { mday: 2 }, 3 => { yday: 3 }, 4 => { mon: 2, mday: 2 }, 5 => { year: 2, yday: 3 }, 7 => { year: 4, yday: 3 } }[digits.size]
      layout ||= digits.size.odd? ? {} : { year: [6, 10].include?(digits.size) ? 2 : 4, mon: 2, mday: 2 }
      @has_full_year = layout[:year] == 4
      rest = "#{digits}#{time}"
      layout.merge(hour: 2, min: 2, sec: 2).each { |name, width| store(name => rest.slice!(0, width)) unless rest.empty? } if layout.any?
      @fields[:sec_fraction] = Format.fraction(fraction) if fraction
      @fields[:zone] = zone if zone
    end
  end
  private_constant :Format, :Guess

  class << self
    def _parse(text, completes_year = true, limit: 128) = Guess.new(Format.checked(text, limit)).fields(completes_year)

    def parse(text = "-4712-01-01", completes_year = true, start = ITALY, limit: 128)
      from_fields(_parse(text, completes_year, limit:), start)
    end

    Format::STANDARDS.each_key do |name|
      define_method(:"_#{name}") { |text, limit: 128| text.nil? ? {} : Format.standard(name, Format.checked(text, limit)) }
      define_method(name) do |text = (is_omitted = true), start = ITALY, limit: 128|
        is_omitted ? new : from_fields(public_send(:"_#{name}", text, limit:), start)
      end
    end
    alias _rfc822 _rfc2822
    alias rfc822 rfc2822

    private

    def era_base(letter) = { "M" => 1867, "T" => 1911, "S" => 1925, "H" => 1988, "R" => 2018 }[letter.upcase]

    def from_fields(fields, start)
      raise Error, "invalid date" if fields.nil? || fields.empty?
      has_clock, offset = self <= DateTime, fields[:offset] || 0
      if fields[:seconds]
        days, seconds = (fields[:seconds] + offset).divmod(86_400)
        return has_clock ? on(EPOCH + days, start, seconds * SECOND, offset) : on(EPOCH + days, start)
      end
      return on(day_of(fields, start), start) unless has_clock
      number = fields.keys.intersect?(%i[year mon mday yday wday cwyear cweek cwday wnum0 wnum1]) ? day_of(fields, start) : Date.today.jd
      raise Error, "invalid date" unless number
      second = (fields[:sec] == 60 ? 59 : fields[:sec] || 0) + (fields[:sec_fraction] || 0)
      jd(number, fields[:hour] || 0, fields[:min] || 0, second, Rational(offset, 86_400), start)
    end

    # Fields above the first that is given are today's, and those below it are the first possible.
    def day_of(given, start)
      year, month, day, weekday = given.values_at(:year, :mon, :mday, :wday)
      weekday ||= given[:cwday]&.%(7)
      this_year = -> { year || Date.today.year }
      if month && day || (month || day) && !given[:yday]
        Calendar.from_civil(this_year.(), month || (year ? 1 : Date.today.month), day || 1, start)
      elsif given[:yday] then Calendar.from_ordinal(this_year.(), given[:yday], start)
      elsif given[:cwyear] || given[:cweek]
        Calendar.from_commercial(given[:cwyear] || Date.today.cwyear, given[:cweek] || 1, given[:cwday] || (weekday && (weekday.nonzero? || 7)) || 1, start)
      elsif (first = [0, 1].find { given[:"wnum#{it}"] })
        Calendar.from_week(this_year.(), given[:"wnum#{first}"], weekday || first, first, start)
      elsif year && weekday then Calendar.from_week(year, 1, weekday, 1, start)
      elsif year then Calendar.from_civil(year, 1, 1, start)
      elsif weekday then Date.today.then { given[:cwday] ? it.jd - it.cwday + given[:cwday] : it.jd - it.wday + weekday }
      end
    end
  end
end
