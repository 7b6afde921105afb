# A Date that shows its time of day.
class DateTime < Date
  class << self
    undef_method :today

    def now(start = Date::ITALY) = Time.now.to_datetime.then { on(it.jd, start, it.day_fraction * DAY, (it.offset * 86_400).to_i) }
    def jd(number = 0, *clock) = timed(number, clock) { numbers(jd: number)[0] }
    def ordinal(year = -4712, day = 1, *clock) = timed(day, clock) { Calendar.from_ordinal(*numbers(year:, yday: day), it) }

    def commercial(year = -4712, week = 1, day = 1, *clock)
      timed(day, clock) { Calendar.from_commercial(*numbers(year:, cweek: week, cwday: day), it) }
    end

    private def timed(day, clock, &) = allocate.__send__(:set_clock, day, clock, &)
  end

  public :hour, :min, :sec, :sec_fraction, :zone
  alias minute min
  alias second sec
  alias second_fraction sec_fraction

  def offset = Rational(@offset, 86_400)
  def new_offset(offset = 0) = shifted(seconds_of(offset))
  def to_date = Date.jd(@jd, @start)
  def to_datetime = self
  def to_time = clock_on(*Calendar.civil(@jd, GREGORIAN))
  def deconstruct_keys(keys) = fields_for(keys, %i[year month day yday wday hour min sec sec_fraction zone])
  def strftime(format = "%FT%T%:z".encode(Encoding::US_ASCII)) = super
  def to_s = ascii("%FT%T%:z")
  def iso8601(digits = 0) = ascii("%F") << clock_text(digits)
  alias xmlschema iso8601
  alias rfc3339 iso8601
  def jisx0301(digits = 0) = super() << clock_text(digits)

  private

  def clock_text(digits) = ascii("T%T#{".%#{digits.to_int}N" if digits > 0}%:z")

  def set_civil(year = -4712, month = 1, day = 1, *clock)
    set_clock(day, clock) { Calendar.from_civil(*Date.__send__(:numbers, year:, month:, day:), it) }
  end

  # Only the last field that is given may have a fraction. The block gives the day's number, for a calendar.
  def set_clock(day, clock)
    raise ArgumentError, "wrong number of arguments" if clock.size > 5
    hour, minute, second = given = clock.first(3)
    whole = Date.__send__(:numbers, hour: hour || 0, minute: minute || 0, second: second || 0)
    number = yield(start = clock[4] || ITALY)
    *leading, last = day, *given
    raise Error, "invalid fraction" if leading.any? { it % 1 != 0 }
    hour, minute, second = whole.zip([24, 60, 60]).map { |field, limit| field < 0 ? field + limit : field }
    seconds = hour * 3600 + minute * 60 + second
    raise Error, "invalid date" unless hour >= 0 && minute.between?(0, 59) && second.between?(0, 59) && seconds <= 86_400
    fraction = last % 1 * [86_400, 3600, 60, 1][given.size] * SECOND
    set(number, seconds * SECOND + (Float === fraction ? fraction.round : fraction), seconds_of(clock[3] || 0), start)
  end

  def seconds_of(offset)
    seconds = String === offset ? Format.offset(offset) : (offset * 86_400).round
    seconds && seconds.abs <= 86_400 ? seconds : 0
  end
end

class Time
  def to_time = self
  def to_date = Date.civil(year, month, day, Date::GREGORIAN).italy
  def to_datetime = DateTime.__send__(:on, to_date.jd, Date::ITALY, ((hour * 60 + min) * 60 + sec + subsec) * 1_000_000_000, utc_offset)
end
