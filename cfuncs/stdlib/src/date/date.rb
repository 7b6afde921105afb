# A day in the Julian or the Gregorian calendar. It also keeps a time of day and an offset, which DateTime shows.
require "date/calendar"

class Date
  include Comparable

  class Error < ArgumentError; end

  VERSION = "3.5.1"
  ITALY, ENGLAND, JULIAN, GREGORIAN = 2_299_161, 2_361_222, Float::INFINITY, -Float::INFINITY
  ascii = ->(names) { names.map { it&.encode(Encoding::US_ASCII).freeze }.freeze }
  MONTHNAMES = ascii.([nil, *%w[January February March April May June July August September October November December]])
  DAYNAMES = ascii.(%w[Sunday Monday Tuesday Wednesday Thursday Friday Saturday])
  ABBR_MONTHNAMES, ABBR_DAYNAMES = [MONTHNAMES, DAYNAMES].map { |names| ascii.(names.map { it&.slice(0, 3) }) }

  SECOND, DAY, EPOCH = 1_000_000_000, 86_400_000_000_000, 2_440_588
  ERAS = { "M" => 2_405_160, "T" => 2_419_614, "S" => 2_424_875, "H" => 2_447_535, "R" => 2_458_605 }.freeze
  private_constant :SECOND, :DAY, :EPOCH, :ERAS

  class Infinity < Numeric
    def initialize(sign = 1) = @sign = sign <=> 0
    def zero? = false
    def finite? = false
    def infinite? = @sign.nonzero?
    def nan? = @sign == 0
    def abs = self.class.new
    def -@ = self.class.new(-@sign)
    def +@ = self.class.new(@sign)
    def to_f = @sign == 0 ? 0 : @sign * Float::INFINITY
    def coerce(other) = Numeric === other ? [-@sign, @sign] : super
    def <=>(other) = Infinity === other || Float === other && other.infinite? ? to_f <=> other.to_f : (@sign if Numeric === other)
  end

  class << self
    def civil(...) = allocate.tap { it.__send__(:set_civil, ...) }
    def jd(number = 0, start = ITALY) = on(numbers(jd: number)[0], start) + number % 1
    def ordinal(year = -4712, day = 1, start = ITALY) = on(Calendar.from_ordinal(*numbers(year:, yday: day), start), start)
    def today(start = ITALY) = on(Time.now.to_date.jd, start)
    def gregorian_leap?(year) = julian_leap?(year) && (year % 100 != 0 || year % 400 == 0)
    alias leap? gregorian_leap?
    def julian_leap?(year) = numbers(year:)[0] % 4 == 0
    def valid_jd?(number, _start = ITALY) = number.respond_to?(:to_int)
    def valid_civil?(year, month, day, start = ITALY) = exists?(:from_civil, year, month, day, start)
    alias valid_date? valid_civil?
    def valid_ordinal?(year, day, start = ITALY) = exists?(:from_ordinal, year, day, start)
    def valid_commercial?(year, week, day, start = ITALY) = exists?(:from_commercial, year, week, day, start)
    def _load(dumped) = allocate.tap { it.marshal_load(Marshal.load(dumped)) }

    def commercial(year = -4712, week = 1, day = 1, start = ITALY)
      on(Calendar.from_commercial(*numbers(year:, cweek: week, cwday: day), start), start)
    end

    private

    def on(number, start, time = 0, offset = 0) = allocate.__send__(:set, number, time, offset, start)
    def exists?(form, *fields, start) = fields.all? { it.respond_to?(:to_int) } && !!Calendar.public_send(form, *fields.map(&:to_int), start)
    def numbers(**fields) = fields.map { |name, it| Numeric === it ? it.floor : raise(TypeError, "invalid #{name} (not numeric)") }
  end

  attr_reader :jd, :year, :month, :day, :start
  alias mon month
  alias mday day

  def initialize(...) = set_civil(...)

  def mjd = @jd - 2_400_001
  def ld = @jd - 2_299_160
  def ajd = Rational(instant, DAY) - 0.5r
  def amjd = ajd - 2_400_000.5r
  def day_fraction = @time == 0 && !(DateTime === self) ? 0 : Rational(@time, DAY)
  def wday = (@jd + 1) % 7
  def yday = @jd - Calendar.new_year(@year, @start) + 1
  def cwyear = [@year + 1, @year, @year - 1].find { Calendar.first_monday(it, @start) <= @jd }
  def cweek = (@jd - Calendar.first_monday(cwyear, @start)) / 7 + 1
  def cwday = @jd % 7 + 1
  DAYNAMES.each_with_index { |name, number| define_method("#{name.downcase}?") { wday == number } }
  def julian? = @jd < @start
  def gregorian? = !julian?
  def leap? = gregorian? ? Date.leap?(@year) : !!Calendar.from_civil(@year, 2, 29, @start)
  def infinite? = false
  def new_start(start = ITALY) = self.class.__send__(:on, @jd, start, @time, @offset)
  def italy = new_start(ITALY)
  def england = new_start(ENGLAND)
  def julian = new_start(JULIAN)
  def gregorian = new_start(GREGORIAN)

  def +(days)
    return moved(@jd + days, @time) if Integer === days
    raise TypeError, "expected numeric" unless Numeric === days && Rational === (exact = days.to_r)
    moved(@jd, @time + (Float === days ? (exact * DAY).round : exact * DAY))
  end

  def -(other)
    return Rational(instant - other.instant, DAY) if Date === other
    Numeric === other ? self + -other : raise(TypeError, "expected numeric")
  end

  def >>(months)
    raise TypeError, "expected numeric" unless Numeric === months
    year, month = (@year * 12 + @month - 1 + months).floor.divmod(12)
    @day.downto(1) { |day| Calendar.from_civil(year, month + 1, day, @start)&.then { return moved(it, @time) } }
    raise Error, "invalid date"
  end

  def <<(months) = Numeric === months ? self >> -months : raise(TypeError, "expected numeric")
  def next_day(count = 1) = self + count
  def prev_day(count = 1) = self - count
  def next_month(count = 1) = self >> count
  def prev_month(count = 1) = self << count
  def next_year(count = 1) = self >> count * 12
  def prev_year(count = 1) = self << count * 12
  def succ = self + 1
  alias next succ
  def upto(last, &) = block_given? ? step(last, 1, &) : to_enum(:upto, last)
  def downto(last, &) = block_given? ? step(last, -1, &) : to_enum(:downto, last)

  def step(limit, by = 1)
    return to_enum(:step, limit, by) unless block_given?
    direction = by <=> 0 or raise ArgumentError, "#{by.inspect} not comparable with 0"
    date = self
    until direction != 0 && (date <=> limit) == direction
      yield date
      date += by
    end
    self
  end

  def <=>(other)
    return (@offset == other.utc_offset && (@jd <=> other.jd).nonzero?) || instant <=> other.instant if Date === other
    Numeric === other ? ajd <=> other : (other.coerce(self).then { |left, right| left <=> right } if other.respond_to?(:coerce))
  end

  def ===(other) = Date === other ? @jd == other.jd : Numeric === other ? @jd == other : self == other
  def eql?(other) = Date === other && instant == other.instant
  def hash = instant.hash

  def to_date = self
  def to_datetime = DateTime.__send__(:on, @jd, @start)
  def to_time = Time.local(*Calendar.civil(@jd, GREGORIAN))
  def deconstruct_keys(keys) = fields_for(keys, %i[year month day yday wday])

  def to_s = format(@year < 0 ? "%05d-%02d-%02d" : "%04d-%02d-%02d", @year, @month, @day).force_encoding(Encoding::US_ASCII)
  alias iso8601 to_s
  alias xmlschema iso8601
  def rfc3339 = ascii("%FT%T%:z")
  def rfc2822 = ascii("%a, %-d %b %Y %T %z")
  alias rfc822 rfc2822
  def httpdate = shifted(0).strftime("%a, %d %b %Y %T GMT".encode(Encoding::US_ASCII))
  def ctime = ascii("%a %b %e %T %Y")
  alias asctime ctime

  def jisx0301
    letter, first = ERAS.select { |_, first| first <= @jd }.max_by(&:last)
    letter ? ascii("#{letter}#{format("%02d", @year - Date.__send__(:era_base, letter))}.%m.%d") : ascii("%F")
  end

  def inspect
    number, time = instant.divmod(DAY)
    seconds, nanoseconds = time.divmod(SECOND)
    format("#<%s: %s ((%dj,%ds,%sn),%+ds,%.0fj)>", self.class, self, number, seconds, nanoseconds.inspect, @offset, @start)
      .force_encoding(Encoding::US_ASCII)
  end

  # Time does the formatting. A Julian date borrows a Gregorian year whose days fall alike.
  def strftime(format = "%F".encode(Encoding::US_ASCII))
    format = String.try_convert(format) or raise TypeError, "no implicit conversion into String"
    shown = clock_on(julian? ? twin_year : @year, @month, @day)
    return shown.strftime(format) unless @jd - 400 < @start || format.match?(/%[-0^#_\d]*[ZQ+]/)
    format.gsub(/%([-0^#_:]*\d*)[EO]?(.)/) do |directive|
      flags, letter = $1, $2
      case letter
      when "Z" then padded(zone, flags)
      when "Q" then Time.at((instant - EPOCH * DAY).div(1_000_000)).strftime("%#{flags}s")
      when "+", "c", "D", "x", "F", "v" then padded(strftime(Format::COMPOUND[letter]), flags)
      when "s" then Time.at((instant - EPOCH * DAY).div(SECOND)).strftime(directive)
      when "Y", "C", "y" then Time.utc(@year).strftime(directive)
      when "G", "g" then Time.utc(cwyear, 6).strftime(directive)
      when "j" then counted(yday, 3, flags)
      when "V" then counted(cweek, 2, flags)
      when "U", "W" then counted((yday + 6 - (letter == "U" ? wday : cwday - 1)) / 7, 2, flags)
      else shown.strftime(directive)
      end
    end
  end

  def marshal_dump
    number, time = instant.divmod(DAY)
    [*number.divmod(213_447_717), *time.divmod(SECOND), @offset, @start]
  end

  def marshal_load(fields)
    periods, number, seconds, nanoseconds, offset, start = fields
    raise TypeError, "invalid size" unless start
    set(periods * 213_447_717 + number, (seconds + offset) * SECOND + nanoseconds, offset, start)
  end

  protected

  # Nanoseconds in UTC since the start of day 0.
  def instant = @jd * DAY + @time - @offset * SECOND
  def utc_offset = @offset

  private

  def set_civil(year = -4712, month = 1, day = 1, start = ITALY)
    number = Calendar.from_civil(*Date.__send__(:numbers, year:, month:, day:), start)
    set(number, Integer === day ? 0 : (day % 1 * DAY).round, 0, start)
  end

  # `time` is in nanoseconds since midnight, and may reach into other days.
  def set(number, time, offset, start)
    raise Error, "invalid date" unless number
    @jd, @time = time == 0 ? [number, 0] : [number + time.div(DAY), time % DAY]
    @time = @time.to_i if @time.denominator == 1
    @offset, @start = offset, start.to_f.infinite? || start.between?(2_298_874, 2_426_355) ? start.to_f : ITALY.to_f
    @year, @month, @day = Calendar.civil(@jd, @start)
    self
  end

  def moved(number, time) = self.class.allocate.__send__(:set, number, time, @offset, @start)
  def shifted(offset) = self.class.__send__(:on, @jd, @start, @time + (offset - @offset) * SECOND, offset)
  def hour = @time.div(3600 * SECOND)
  def min = @time.div(60 * SECOND) % 60
  def sec = @time.div(SECOND) % 60
  def sec_fraction = Rational(@time % SECOND, SECOND)
  def zone = format("%s%02d:%02d", @offset < 0 ? "-" : "+", *(@offset.abs / 60).divmod(60)).force_encoding(Encoding::US_ASCII)
  def ascii(format) = strftime(format).force_encoding(Encoding::US_ASCII)
  def clock_on(year, month, day) = Time.new(year, month, day, hour, min, @time % SECOND == 0 ? sec : sec + sec_fraction, @offset.clamp(-86_399, 86_399))
  def padded(text, flags) = (flags.include?("^") ? text.upcase : text).rjust(flags[/[1-9]\d*/].to_i, flags.match?(/\A\D*0/) ? "0" : " ")

  def counted(number, width, flags) = Time.at(number).strftime("%#{flags.match?(/[1-9-]/) ? flags : "#{flags}#{width}"}s")

  def twin_year
    (2000..2027).find { Date.leap?(it) == (@year % 4 == 0) && Calendar.day_number(it, @month, @day, GREGORIAN) % 7 == @jd % 7 }
  end

  def fields_for(keys, known)
    raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)" unless keys.nil? || Array === keys
    (keys ? keys & known : known).to_h { [it, __send__(it)] }
  end
end

require "date/date_time"
require "date/parse"
require "date/strptime"
