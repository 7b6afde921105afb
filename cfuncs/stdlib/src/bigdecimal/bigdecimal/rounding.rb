# Rounding, and the settings that each thread has for it.
class BigDecimal
  MODES = { up: ROUND_UP, down: ROUND_DOWN, truncate: ROUND_DOWN, half_up: ROUND_HALF_UP, default: ROUND_HALF_UP,
            half_down: ROUND_HALF_DOWN, ceiling: ROUND_CEILING, ceil: ROUND_CEILING, floor: ROUND_FLOOR,
            half_even: ROUND_HALF_EVEN, banker: ROUND_HALF_EVEN }.freeze
  private_constant :MODES

  class << self
    def mode(which, setting = nil)
      if which == ROUND_MODE
        Thread.current[:__decimal_rounding__] = rounding_mode(setting) unless setting.nil?
        return Thread.current[:__decimal_rounding__] || ROUND_HALF_UP
      end
      raise ArgumentError, "first argument for BigDecimal.mode invalid" unless Integer === which && which.anybits?(EXCEPTION_ALL)
      flags = Thread.current[:__decimal_exceptions__] || 0
      return flags if setting.nil?
      raise ArgumentError, "second argument must be true or false" unless [true, false].include?(setting)
      which &= EXCEPTION_INFINITY | EXCEPTION_NaN | EXCEPTION_UNDERFLOW | EXCEPTION_ZERODIVIDE
      Thread.current[:__decimal_exceptions__] = setting ? flags | which : flags & ~which
    end

    def limit(digits = nil)
      before = Thread.current[:__decimal_limit__] || 0
      Thread.current[:__decimal_limit__] = digit_count(digits, "argument must be positive") unless digits.nil?
      before
    end

    def save_limit(&) = keeping(:__decimal_limit__, &)
    def save_rounding_mode(&) = keeping(:__decimal_rounding__, &)
    def save_exception_mode(&) = keeping(:__decimal_exceptions__, &)

    private

    def keeping(setting)
      before = Thread.current[setting]
      yield
    ensure
      Thread.current[setting] = before
    end

    def digit_count(given, complaint = "negative precision")
      count = Integer.try_convert(given) or raise TypeError, "no implicit conversion of #{given.class} into Integer"
      count < 0 ? raise(ArgumentError, complaint) : count
    end

    def rounding_mode(given)
      return MODES[given] || raise(ArgumentError, "invalid rounding mode (#{given})") if Symbol === given
      return MODES.value?(given) ? given : raise(ArgumentError, "invalid rounding mode") unless Hash === given
      half = given[:half] or return mode(ROUND_MODE)
      MODES[:"half_#{half.to_s.downcase}"] or raise ArgumentError, "invalid rounding mode (#{half})"
    end
  end

  def round(places = (is_whole = true; 0), mode = nil)
    places, mode = 0, places if Hash === places
    rounded = to_places(places = places.to_int, mode ? BigDecimal.__send__(:rounding_mode, mode) : BigDecimal.mode(ROUND_MODE))
    is_whole || mode.nil? && places < 1 ? rounded.to_i : rounded
  end

  def truncate(places = nil) = places ? to_places(places.to_int, ROUND_DOWN) : to_i
  def floor(places = nil) = places ? to_places(places.to_int, ROUND_FLOOR) : to_places(0, ROUND_FLOOR).to_i
  def ceil(places = nil) = places ? to_places(places.to_int, ROUND_CEILING) : to_places(0, ROUND_CEILING).to_i
  def fix = to_places(0, ROUND_DOWN)
  def frac = !finite? || exponent <= 0 ? self : @shift >= 0 ? special(polarity) : finite(@units.remainder(10**-@shift), @shift)

  protected

  # With 0, to the thread's limit, if it has one.
  def to_digits_of(count)
    count = BigDecimal.limit if count == 0
    count == 0 ? self : to_places(count - exponent, BigDecimal.mode(ROUND_MODE))
  end

  private

  def to_places(places, mode)
    return self if @units == 0 || -@shift <= places
    unit = 10**[-@shift - places, n_significant_digits + 1].min
    kept, dropped = @units.abs.divmod(unit)
    half = dropped * 2 <=> unit
    goes_up = case mode
              when ROUND_UP then true
              when ROUND_CEILING then @sign > 0
              when ROUND_FLOOR then @sign < 0
              when ROUND_HALF_UP then half >= 0
              when ROUND_HALF_DOWN then half > 0
              when ROUND_HALF_EVEN then half > 0 || half == 0 && kept.odd?
              end
    finite((goes_up ? kept + 1 : kept) * polarity, -places, polarity)
  end
end
