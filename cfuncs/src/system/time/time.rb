# A moment, and what a clock in some zone shows at it.
#
# `seconds` count from the epoch. `nanoseconds` and `offset` are exact, so they may be Rationals.
# `kind` is :utc, :local, :fixed, or :custom where `zone` is an object of the program's.
class Time
  include Comparable

  def to_i = @__seconds
  alias tv_sec to_i
  def nsec = @__nanoseconds.floor
  alias tv_nsec nsec
  def usec = (@__nanoseconds / 1000).floor
  alias tv_usec usec
  def subsec = @__nanoseconds == 0 ? 0 : @__nanoseconds.quo(1_000_000_000)
  def to_r = Rational(__total, 1_000_000_000)
  def to_f = __float_seconds(__total)

  def sec = __wall % 60
  def min = __wall / 60 % 60
  def hour = __wall / 3600 % 24
  def day = __date[2]
  alias mday day
  def month = __date[1]
  alias mon month
  def year = __date[0]
  def wday = (__wall / 86_400 + 4) % 7
  def yday = __wall / 86_400 - __days_until(__year, 1, 1) + 1
  def sunday? = __wday == 0
  def monday? = __wday == 1
  def tuesday? = __wday == 2
  def wednesday? = __wday == 3
  def thursday? = __wday == 4
  def friday? = __wday == 5
  def saturday? = __wday == 6
  def to_a = [__sec, __min, __hour, *__date.reverse, __wday, __yday, __dst?, __zone]

  def zone = String === @__zone ? @__zone.dup : @__zone
  def utc_offset = @__offset
  alias gmt_offset utc_offset
  alias gmtoff utc_offset
  def utc? = @__kind == :utc
  alias gmt? utc?
  def dst? = @__kind == :custom && @__zone.respond_to?(:dst?) ? !!@__zone.dst?(__getutc) : @__is_dst
  alias isdst dst?

  def utc = __utc? ? self : __show_in(:utc)
  alias gmtime utc
  def getutc = __at(__total).__show_in(:utc)
  alias getgm getutc
  def getlocal(zone = nil) = __at(__total).__show_in(__zone_from(zone))

  def localtime(zone = nil)
    zone.nil? && (@__kind == :local || @__kind == :custom) ? self : __show_in(__zone_from(zone))
  end

  def +(other)
    raise TypeError, "time + time?" if Time === other
    __moved_by(__exact(other))
  end

  def -(other)
    return __float_seconds(__total - other.__total) if Time === other
    __moved_by(-__exact(other))
  end

  def round(digits = nil) = __rounded(digits) { |total, unit| (2 * total + unit).div(2 * unit) }
  def floor(digits = nil) = __rounded(digits) { |total, unit| total.div(unit) }
  def ceil(digits = nil) = __rounded(digits) { |total, unit| -(-total).div(unit) }
  def eql?(other) = Time === other && __total == other.__total
  def hash = __total.hash

  def <=>(other)
    return __total <=> other.__total if Time === other
    locals = Thread.__current.__locals
    return if locals[:__comparing_time__]
    begin
      locals[:__comparing_time__] = true
      order = other <=> self
    ensure
      locals.delete(:__comparing_time__)
    end
    order > 0 ? -1 : order < 0 ? 1 : 0 unless order.nil?
  end

  def deconstruct_keys(keys)
    raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)" unless keys.nil? || Array === keys
    all = { year:, month:, day:, yday:, wday:, hour:, min:, sec:, subsec:, dst: dst?, zone: }
    keys ? all.merge(mon: month).slice(*keys) : all
  end

  primitive

  def total = (@__seconds or raise TypeError, "uninitialized #{self.class}") * 1_000_000_000 + @__nanoseconds
  def wall = Integer === @__offset ? @__seconds + @__offset : (__to_r + @__offset).floor
  def at(total) = self.class.__allocate.__set_total(total)
  def moved_to(total) = Time.__allocate.__set_total(total).__show_like(self)
  def moved_by(seconds) = Time.__allocate.__set_sum(__total, seconds).__show_like(self)
  def own_zone = @__kind == :fixed ? @__offset : @__kind == :custom ? @__zone : @__kind
  def simplest(number) = Rational === number && number.denominator == 1 ? number.numerator : number

  # Whole nanoseconds are rounded to a Float before they are divided, as in CRuby, where that decides the last digit.
  def float_seconds(total)
    total = __simplest(total)
    return (total / 1_000_000_000).__to_f if Rational === total || total % 1_000_000_000 == 0

    total.__to_f / 1e9
  end

  def set_seconds(seconds)
    @__seconds = seconds
    @__nanoseconds = 0
    self
  end

  def set_total(total)
    @__seconds = Integer === total ? total / 1_000_000_000 : total.div(1_000_000_000)
    @__nanoseconds = __simplest(total % 1_000_000_000)
    self
  end

  # Whole nanoseconds are kept apart from the fraction of one, so that no Rational has to be long.
  def set_sum(total, seconds)
    return __set_total(total + seconds * 1_000_000_000) unless Rational === seconds && Integer === total

    whole, rest = (seconds.numerator * 1_000_000_000).__divmod(seconds.denominator)
    __set_total(total + whole)
    @__nanoseconds = Rational.__reduced(rest, seconds.denominator) + @__nanoseconds unless rest == 0
    self
  end

  def rounded(digits)
    raise ArgumentError, "negative ndigits given" if (digits = digits.nil? ? 0 : __as_int(digits)) < 0
    unit = Rational(1_000_000_000, 10**digits)
    total = yield(__total, unit) * unit
    return __moved_to(total) unless @__kind == :local
    Time.__allocate.__set_total(total).__show_local(@__offset, @__is_dst, @__zone)
  end

  def exact(number)
    return number if Integer === number
    return __simplest(number.to_r) if Float === number

    if !(String === number) && number.respond_to?(:to_int)
      exact = number.respond_to?(:to_r) ? number.to_r : number.to_int
    end
    return __simplest(exact) if Integer === exact || Rational === exact
    raise TypeError, "can't convert #{number.class} into an exact number"
  end

  # The calendar repeats every 400 years. Counting from March puts the leap day last.
  def date
    days = __wall / 86_400 + 719_468
    era, day = days / 146_097, days % 146_097
    year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365
    day -= 365 * year + year / 4 - year / 100
    month = (5 * day + 2) / 153
    [era * 400 + year + month / 10, (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1]
  end

  def days_until(year, month, day)
    year -= 1 if month < 3
    365 * year + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 + day - 719_469
  end
end
