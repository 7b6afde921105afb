# builtin: true
# Reading Times from text, and the forms that mail and HTTP use.

require "date"

class Time
  VERSION = "0.4.2".freeze

  class << self
    private

    # The rss gem calls these two.

    # Makes a Time show its clock in the zone that a text has named.
    def force_zone!(time, zone, offset = nil)
      return time.utc if __names_utc?(zone)

      offset ||= zone_offset(zone, time.year)
      offset && time.getlocal.utc_offset != offset ? time.localtime(offset) : time.localtime
    end

    # The fields in UTC for those of a clock that is `offset` seconds ahead.
    def apply_offset(*fields, second, offset)
      moved = ::Time.utc(*fields, second) - offset
      [moved.year, moved.month, moved.day, moved.hour, moved.min, moved.sec]
    end
  end
end
