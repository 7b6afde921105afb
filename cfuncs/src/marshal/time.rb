# How a Time is dumped: its fields in UTC packed into two words, and whatever is finer attached to those.

class Time
  private def _dump(_limit = nil)
    utc = __getutc
    year = utc.year.clamp(1900, 1900 + 0xFFFF)
    date = 1 << 31 | (__utc? ? 1 << 30 : 0) | (year - 1900) << 14 | (utc.mon - 1) << 10 | utc.day << 5 | utc.hour
    dumped = [date, utc.min << 26 | utc.sec << 20 | utc.usec].pack("VV")
    if year != utc.year
      excess = (utc.year - year).abs.digits(256)
      dumped << Marshal.dump(excess.size).byteslice(3..) << excess.pack("C*")
    end
    __instance_variables.each { dumped.__attach(it, __instance_variable_get(it)) }
    nanoseconds = __subsec * 1_000_000_000 % 1000
    if nanoseconds != 0
      dumped.__attach(:nano_num, nanoseconds.numerator)
      dumped.__attach(:nano_den, nanoseconds.denominator)
    end
    dumped.__attach(:submicro, [nanoseconds.to_i.to_s.rjust(3, "0")].pack("H*").chomp("\0")) if nanoseconds >= 1
    dumped.__attach(:offset, __utc_offset) unless __utc?
    zone = __zone
    dumped.__attach(:zone, zone.nil? || String === zone ? zone : zone.name)
    dumped
  end

  primitive def name_zone(name)
    @__zone = name if String === name
    self
  end

  class << self
    private def _load(dumped)
      dumped = String.__convert(dumped)
      raise TypeError, "marshaled time format differ" if dumped.bytesize < 8
      date, clock = dumped.unpack("VV")
      time = date[31] == 0 ? __at(date, clock) : __from_words(date, clock, dumped)
      dumped.instance_variables.each { time.__instance_variable_set(it, dumped.instance_variable_get(it)) }
      time
    end

    primitive def from_words(date, clock, dumped)
      year = 1900 + date[14, 16]
      if dumped.bytesize > 8
        excess = Marshal.load("\4\b\"".b << dumped.byteslice(8..).b).reverse.unpack1("H*").to_i(16)
        year += year == 1900 ? -excess : excess
      end
      numerator = dumped.__attached(:nano_num)
      digits = dumped.__attached(:submicro)&.unpack1("H3")&.ljust(3, "0")
      nanoseconds = numerator ? numerator.quo(dumped.__attached(:nano_den)) : digits.to_i
      microseconds = clock[0, 20] + nanoseconds.quo(1000)
      time = __utc(year, date[10, 4] + 1, date[5, 5], date[0, 5], clock[26, 6], clock[20, 6], microseconds)
      return time if date[30] == 1
      offset, name = dumped.__attached(:offset), dumped.__attached(:zone)
      zone = find_timezone(name) if name && respond_to?(:find_timezone)
      zone || !offset ? time.__localtime(zone) : time.__localtime(offset).__name_zone(name)
    end
  end
end
