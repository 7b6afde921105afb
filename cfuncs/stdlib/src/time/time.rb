# builtin: true
# Reading Times from text, and the forms that mail and HTTP use.

require "date"

class Time
  VERSION = "0.4.2".freeze

  class << self
    private

    # The fields in UTC for those of a clock that is `offset` seconds ahead. The rss gem calls this.
    def apply_offset(*fields, second, offset)
      moved = ::Time.utc(*fields, second) - offset
      [moved.year, moved.month, moved.day, moved.hour, moved.min, moved.sec]
    end
  end
end
