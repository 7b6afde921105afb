# Making a Time: from the clock, a number, the fields of a date, or text.
class Time
  class << self
    def now(**options) = options.empty? ? new : new(in: options.fetch(:in))
    def utc(*fields) = __allocate.__set_listed(fields, :utc)
    alias gm utc
    def local(*fields) = __allocate.__set_listed(fields, :local)
    alias mktime local

    def at(moment, fraction = (whole = true), unit = :microsecond, **options)
      time = __allocate
      zone = time.__zone_option(options)
      if whole && Time === moment
        time.__set_total(moment.__total)
        return zone ? time.__show_in(time.__zone_from(zone)) : time.__show_like(moment)
      end
      scale = case unit
              when :millisecond then 1_000_000
              when :microsecond, :usec then 1000
              when :nanosecond, :nsec then 1
              else raise ArgumentError, "unexpected unit: #{unit}"
              end
      total = time.__exact(moment) * 1_000_000_000 + (whole ? 0 : time.__exact(fraction) * scale)
      time.__set_total(total).__show_in(time.__zone_from(zone))
    end
  end

  def initialize(year = (is_now = true), month = (is_alone = true; nil), day = nil, hour = nil, minute = nil,
                 second = nil, zone = nil, precision: 9, **options)
    named = __zone_option(options)
    raise ArgumentError, "timezone argument given as positional and keyword arguments" if zone && named
    zone ||= named
    return __set_total(__clock).__show_in(__zone_from(zone)) if is_now
    return __parse(year, zone, precision) if is_alone && String === year
    is_dst, zone = zone == :dst, nil if zone == :dst || zone == :std
    __set_wall(__wall_from(year, month, day, hour, minute, second), __zone_from(zone), is_dst)
  end

  primitive

  def zone_option(options)
    unknown = options.keys - [:in] unless options.empty?
    raise ArgumentError, "unknown keyword: #{unknown[0].inspect}" if unknown&.any?
    options[:in]
  end

  def set_listed(fields, zone)
    return __set_wall(__wall_from(*fields[0, 6].reverse), zone, !!fields[8]) if fields.size == 10
    unless (1..8).cover?(fields.size)
      raise ArgumentError, "wrong number of arguments (given #{fields.size}, expected 1..8)"
    end
    wall = __wall_from(*fields.values_at(0..5))
    return __set_wall(wall, zone) unless fields.size == 7 && fields[6]
    microseconds = String === fields[6] ? Integer(fields[6], 10) : __exact(fields[6])
    raise ArgumentError, "subsecx out of range" unless microseconds >= 0 && microseconds < 1_000_000
    __set_wall(wall.floor + microseconds.quo(1_000_000), zone)
  end

  def field(given, name, range, widest)
    return range.begin if given.nil?
    number = String === given ? Integer(given, 10) : __as_integer(given)
    return number if range.cover?(number)
    raise ArgumentError, "#{(0..widest).cover?(number) ? name : "argument"} out of range"
  end

  def wall_from(year, month, day, hour, minute, second)
    year = String === year ? Integer(year, 10) : __as_integer(year)
    if (name = String.try_convert(month))
      month = %w[jan feb mar apr may jun jul aug sep oct nov dec].index(name.downcase)&.succ || name
    end
    month, day = __field(month, "mon", 1..12, 15), __field(day, "mday", 1..31, 31)
    hour = __field(hour, "argument", 0..24, 31)
    second = second.nil? ? 0 : String === second ? Integer(second, 10) : __exact(second)
    minute = __field(minute, "min", 0..(hour == 24 ? 0 : 59), 63)
    __field(second.floor, "sec", 0..(hour == 24 ? 0 : 60), 63)
    __days_until(year, month, day) * 86_400 + hour * 3600 + minute * 60 + second
  end

  def parse(text, zone, precision)
    raise ArgumentError, "time string should have ASCII compatible encoding" unless text.encoding.ascii_compatible?
    precision = precision.nil? ? -1 : __as_long(precision)
    clock = /(\d+)(?::(\d*)(?::(\d*))?)?(?:\.(\d*))?/
    found = /\A([-+]?\d+)(?:-(\d*)(?:-(\d*)(?:[\sT]#{clock})?)?)?\s*(\S+)?\s*/o.match(text)
    raise ArgumentError, "can't parse: #{text.inspect}" if !found || text.match?(/\s\z/)
    year, month, day, hour, minute, second, fraction, written_zone = found.captures
    __check_parsed(text, found)
    fraction = fraction[0, precision] if fraction && precision >= 0
    second = second.to_i + Rational(fraction.to_i, 10**fraction.size) if fraction
    __set_wall(__wall_from(year, month, day, hour, minute, second), __zone_from(written_zone || zone))
  end

  def check_parsed(text, found)
    digits = found[1].count("0-9")
    raise ArgumentError, "can't parse: #{text.inspect}" if digits < 4 && !found[2] && !found[8]
    raise ArgumentError, "year must be 4 or more digits: #{found[1]}" if digits < 4
    { 2 => "mon", 3 => "mday", 4 => "hour", 5 => "min", 6 => "sec" }.each do |index, name|
      next if found[index].nil? || found[index].size == 2
      start = found.begin(index) - 1
      place = " after '#{text[start]}'" unless index == 4
      raise ArgumentError, "two digits #{name} is expected#{place}: #{text[start, 11]}"
    end
    __check_clock(text, found) if found[4]
    raise ArgumentError, "can't parse at: #{found.post_match}" unless found.post_match.empty?
    raise ArgumentError, "no time information" if found[2] && !found[4] && !found[8]
  end

  def check_clock(text, found)
    so_far = text[found.begin(4)..found.end([6, 5, 4].find { found[it] })]
    raise ArgumentError, "fraction #{found[5] ? "min" : "hour"} is not supported: #{so_far}" if found[7] && !found[6]
    raise ArgumentError, "missing #{found[5] ? "sec" : "min"} part: #{so_far}" unless found[6]
    raise ArgumentError, "subsecond expected after dot: #{text[found.begin(4)..found.end(7)]}" if found[7] == ""
  end
end
