# Time zones. Here a zone is :utc, :local, an offset in seconds, or an object of the program's.
class Time
  primitive

  def zone_from(given)
    return :local if given.nil?
    return given if given.respond_to?(:utc_to_local) || given.respond_to?(:local_to_utc)
    name = String.try_convert(given) or return __checked_offset(__exact(given))
    __parse_zone(name) || (self.class.find_timezone(name) if self.class.respond_to?(:find_timezone)) ||
      raise(ArgumentError, %("+HH:MM", "-HH:MM", "UTC" or "A".."I","K".."Z" expected for utc_offset: #{name.b}))
  end

  def parse_zone(name)
    return unless name.ascii_only?
    return :utc if name == "UTC" || name == "Z" || name == "-00:00" || name.casecmp?("UTC")
    letter = "YXWVUTSRQPONZABCDEFGHIKLM".index(name) if name.size == 1
    return (letter - 12) * 3600 if letter
    offset = __read_offset(name)
    __checked_offset(offset) if offset
  end

  def checked_offset(offset) = offset.abs < 86_400 ? offset : raise(ArgumentError, "utc_offset out of range")

  def show_in(zone)
    case zone
    when :utc then @__offset, @__is_dst, @__zone, @__kind = 0, false, :UTC.__name, :utc
    when :local then __show_in_local_zone
    when Numeric then @__offset, @__is_dst, @__zone, @__kind = zone, false, nil, :fixed
    else
      raise TypeError, "can't convert #{zone.class} into an exact number" unless zone.respond_to?(:utc_to_local)
      __show_custom(zone, __wall_of(zone.utc_to_local(__plain_utc(@__seconds))) - @__seconds)
    end
    self
  end

  # A fixed offset has a name only where Marshal gave it one.
  def show_like(model)
    __show_in(model.__own_zone)
    @__zone = model.__zone if @__kind == :fixed
    self
  end

  def show_local(offset, is_dst, name)
    @__offset, @__is_dst, @__zone, @__kind = offset, is_dst, name, :local
    self
  end

  def show_custom(zone, offset)
    @__offset, @__is_dst, @__zone, @__kind = __checked_offset(offset), false, zone, :custom
    self
  end

  def plain_utc(seconds) = Time.__allocate.__set_total(seconds * 1_000_000_000).__show_in(:utc)

  # What a zone object's answer shows on its face, as seconds from the epoch.
  def wall_of(time)
    return time.to_i unless time.respond_to?(:mday)
    return time.__wall if Time === time
    year, month, day, hour, minute, second = %i[year mon mday hour min sec].map { time.__send__(it) }
    __days_until(year, month, day) * 86_400 + hour * 3600 + minute * 60 + second
  end

  # Becomes the moment at which clocks in `zone` show `wall` seconds, and less than one more in `nanoseconds`.
  def set_wall(wall, zone, is_dst = nil, nanoseconds = 0)
    whole = wall.floor
    offset =
      case zone
      when :utc then 0
      when :local then __offset_for_reading(whole, is_dst)
      when Numeric then zone
      else
        raise TypeError, "can't convert #{zone.class} into an exact number" unless zone.respond_to?(:local_to_utc)
        answer = zone.local_to_utc(__plain_utc(whole))
        custom = whole - (Time === answer ? answer.__to_i : __wall_of(answer))
      end
    __set_total((wall - offset) * 1_000_000_000 + nanoseconds)
    custom ? __show_custom(zone, custom) : __show_in(zone)
  end

  # What a zone object calls this moment's time.
  def abbreviation
    return @__zone.abbr(__plain_utc(__wall)).to_s if @__zone.respond_to?(:abbr)
    @__zone.respond_to?(:name) ? @__zone.name.to_s : ""
  end
end
