# Making a Time: from the clock, a number, the fields of a date, or text.
class Time
  class << self
    def now(**options) = options.empty? ? new : new(in: options.fetch(:in))
    def utc(*fields) = __from_plain_fields(true, *fields) || __allocate.__set_listed(fields, :utc)
    alias gm utc
    def local(*fields) = __from_plain_fields(false, *fields) || __allocate.__set_listed(fields, :local)
    alias mktime local

    def at(moment, fraction = (whole = true), unit = :microsecond, **options)
      time = __allocate
      return time.__set_seconds(moment).__show_in_local_zone if whole && Integer === moment && options.empty?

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
      seconds = time.__exact(moment)
      time.__set_sum(whole ? 0 : time.__exact(fraction) * scale, seconds).__show_in(time.__zone_from(zone))
    end
  end

  def initialize(year = (is_now = true), month = (is_alone = true; nil), day = nil, hour = nil, minute = nil,
                 second = nil, zone = nil, precision: 9, **options)
    named = __zone_option(options)
    raise ArgumentError, "timezone argument given as positional and keyword arguments" if zone && named
    zone ||= named
    return __set_to_now.__show_in(__zone_from(zone)) if is_now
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
    __set_wall(wall.floor, zone, nil, microseconds * 1000)
  end

  def field(given, name, range, widest)
    return range.begin if given.nil?
    number = String === given ? Integer(given, 10) : __as_integer(given)
    return number if range.cover?(number)
    raise ArgumentError, "#{(0..widest).cover?(number) ? name : "argument"} out of range"
  end

  def wall_from(year, month, day, hour, minute, second)
    year = String === year ? Integer(year, 10) : __as_integer(year)
    if !(Integer === month) && (name = String.try_convert(month))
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
    year, month, day, hour, minute, second, nanoseconds, written_zone = __read_stamp(text, precision)
    wall = __wall_from(year, month, day, hour, minute, second)
    __set_wall(wall, __zone_from(written_zone || zone), nil, nanoseconds || 0)
  end
end
