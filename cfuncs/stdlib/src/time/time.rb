# Reading Times from text, and the forms that mail and HTTP use.
require "date"

class Time
  ZONE_FORMAT = Date.module_eval("Format")
  private_constant :ZONE_FORMAT

  class << self
    def zone_offset(zone, year = now.year)
      return ZONE_FORMAT.offset(zone) if zone.match?(/\A(?:[-+]\d\d(?::?\d\d){0,2}|UTC?|GMT|[ECMP][SD]T|[A-IK-Z])\z/i)
      [1, 7].map { local(year, it) }.find { it.zone&.casecmp?(zone) }&.utc_offset
    end

    def parse(text, now = self.now)
      fields = Date._parse(text, !block_given?)
      fields[:year] = yield(fields[:year]) if block_given? && fields[:year]
      from_fields(fields, now) or raise ArgumentError, "no time information in #{text.inspect}"
    end

    def strptime(text, format, now = self.now)
      fields = Date._strptime(text, format)
      raise ArgumentError, "invalid date or strptime format - '#{text}' '#{format}'" unless fields
      if (seconds = fields[:seconds])
        fraction = fields[:sec_fraction] || 0
        return shown_in(at(seconds < 0 ? seconds - fraction : seconds + fraction), fields[:zone])
      end
      fields[:year] = yield(fields[:year]) if block_given? && fields[:year]
      if fields.keys.intersect?(%i[cwyear cweek wnum0 wnum1]) && !(fields[:mon] && fields[:mday])
        fields.update(%i[year mon mday].zip(Date.strptime(text, format).deconstruct_keys(%i[year month day]).values).to_h)
      end
      from_fields(fields, now) or raise ArgumentError, "no time information in #{text.inspect}"
    end

    def xmlschema(text)
      found = text.match(/\A\s*(-?\d+)-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d(?:\.\d+)?)(Z|[-+]\d\d(?::?\d\d)?)?\s*\z/i)
      raise ArgumentError, "invalid xmlschema format: #{text.inspect}" unless found
      assemble([*found.captures.first(5).map(&:to_i), found[6].to_r], found[7])
    end
    alias iso8601 xmlschema

    def rfc2822(text)
      plain = text.gsub(/\s+/, " ").gsub(/ ?: ?/, ":")[/\A.*?:\d\d (?:[-+]\d{4}|[a-z]+)/i]
      from_fields(Date._rfc2822(plain), nil) or raise ArgumentError, "not RFC 2822 compliant date: #{text.inspect}"
    end
    alias rfc822 rfc2822

    def httpdate(text)
      fields = Date._httpdate(text)
      fields.empty? ? raise(ArgumentError, "not RFC 2616 compliant date: #{text.inspect}") : from_fields(fields.merge(zone: "UTC"), nil)
    end

    private

    # Fields above the first that is given come from `now`.
    def from_fields(fields, now)
      if fields[:yday] && !(fields[:mon] && fields[:mday])
        year = fields[:year] || now.year
        raise ArgumentError, "yday #{fields[:yday]} out of range" unless Date.valid_ordinal?(year, fields[:yday])
        Date.ordinal(year, fields[:yday]).then { fields.update(mon: it.month, mday: it.day) }
      end
      given = fields.values_at(:year, :mon, :mday, :hour, :min, :sec, :sec_fraction)
      first = given.index { it } or return
      offset = fields[:zone] && zone_offset(fields[:zone], given[0] || now&.year || 1970)
      now = now.getlocal(offset) if offset && Time === now
      given[0, first] = %i[year mon day hour min sec].first(first).map { now.public_send(it) if now.respond_to?(it) }
      *wall, fraction = given.zip([1970, 1, 1, 0, 0, 0, 0]).map { |field, least| field || least }
      assemble([*wall.first(5), wall[5] + fraction], fields[:zone])
    end

    def assemble(wall, zone)
      offset = zone && zone_offset(zone, wall[0])
      offset ? shown_in(utc(*wall) - offset, zone) : local(*wall)
    end

    def shown_in(time, zone)
      return time.utc if zone&.match?(/\A(?:Z|UTC?|-00(?::?00)?)\z/i)
      offset = zone && zone_offset(zone, time.year)
      offset.nil? || time.getlocal.utc_offset == offset ? time.localtime : time.localtime(offset)
    end
  end

  def rfc2822 = strftime("%a, %d %b %Y %T #{utc? ? "-0000" : "%z"}")
  alias rfc822 rfc2822
  def httpdate = getutc.strftime("%a, %d %b %Y %T GMT")
end
