# A text and a format. The options choose the reader, and the moment that is written.

require "time"

NOW = Time.utc(2024, 2, 29, 12, 30, 45)
MOMENTS = [
  NOW, Time.at(-1, 999_999_999, :nsec, in: "-00:00:01"), Time.new(-10**15, 1, 1, 0, 0, Rational(1, 3), "+23:59"),
  Time.utc(2**63 - 1, 12, 31), Time.at(0), Date.new(1582, 10, 4), Date.new(-10**20),
  DateTime.new(2001, 2, 3, 4, 5, Rational(13, 2), "-03:30")
].freeze
STANDARDS = %i[iso8601 rfc3339 xmlschema rfc2822 httpdate jisx0301].freeze
READERS = [
  ->(text, _) { Time.new(text) },
  ->(text, zone) { Time.new(text, in: zone, precision: zone.size - 3) },
  ->(text, _) { Date.parse(text) },
  ->(text, _) { DateTime.parse(text, false, limit: nil) },
  ->(text, _) { Time.parse(text, NOW) },
  ->(text, format) { Date.strptime(text, format) },
  ->(text, format) { DateTime.strptime(text, format) },
  ->(text, format) { Time.strptime(text, format, NOW) },
  *STANDARDS.map { |name| ->(text, _) { DateTime.public_send(name, text) } },
  ->(text, other) { Time.public_send(%i[xmlschema rfc2822 httpdate][other.bytesize % 3], text) },
  ->(_, _) { nil }
].freeze

def fuzz(text, format, options)
  moment = attempt { READERS[options & 15].call(text, format) }
  attempt { moment.inspect }
  moment ||= MOMENTS[options >> 4 & 7] if options & 15 == 15
  check_validity(attempt { moment.strftime(format) }) if moment
end
