# Decimal numbers of any precision: an Integer times a power of ten.
class BigDecimal < Numeric
  VERSION = "4.0.1"
  BASE = 1_000_000_000
  EXCEPTION_ALL, EXCEPTION_INFINITY, EXCEPTION_NaN, EXCEPTION_UNDERFLOW, EXCEPTION_OVERFLOW, EXCEPTION_ZERODIVIDE = 255, 1, 2, 4, 1, 16
  ROUND_MODE, ROUND_UP, ROUND_DOWN, ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN = 256, *1..7
  SIGN_NaN, SIGN_POSITIVE_ZERO, SIGN_POSITIVE_FINITE, SIGN_POSITIVE_INFINITE = 0, 1, 2, 3
  SIGN_NEGATIVE_ZERO, SIGN_NEGATIVE_FINITE, SIGN_NEGATIVE_INFINITE = -1, -2, -3

  NUMBER = /\A([+-]?)(?=\.?\d)(\d+(?:_\d+)*)?(?:\.(\d+(?:_\d+)*)?)?(?:[eEdD]([+-]?\d+))?/
  SPECIALS = { "NaN" => 0, "Infinity" => 3, "+Infinity" => 3, "-Infinity" => -3 }.freeze
  EXPONENTS = -2**63...2**63
  private_constant :NUMBER, :SPECIALS, :EXPONENTS

  class << self
    alias_method :build, :new
    undef_method :new
    private :build

    def double_fig = 16
    def _load(dumped) = convert(dumped[/\A\d+:(.*)/m, 1] || raise(TypeError, "load failed: invalid character in the marshaled string"))
    def interpret_loosely(text) = parse(text.to_str.strip, false) || special(1)

    private

    # `units` times ten to the `shift`. A zero gets `zero_sign`.
    def finite(units, shift, zero_sign = 1)
      return special(zero_sign) if units == 0
      if units % 10 == 0
        zeros = units.to_s.then { it.size - it.rindex(/[^0]/) - 1 }
        units, shift = units / 10**zeros, shift + zeros
      end
      return special((shift > 0 ? 3 : 1) * (units <=> 0)) unless EXPONENTS.cover?(shift)
      build(units, shift, 2 * (units <=> 0))
    end

    # NaN, a zero or an infinity.
    def special(sign)
      made = build(0, 0, sign)
      made.__send__(:refuse_special) if sign.abs != 1 && mode(EXCEPTION_ALL).anybits?(sign == 0 ? EXCEPTION_NaN : EXCEPTION_INFINITY)
      made
    end

    def parse(text, is_strict)
      return special(SPECIALS[text]) if SPECIALS.key?(text)
      found = NUMBER.match(text)
      return if found.nil? || is_strict && !found.post_match.match?(/\A_?\z/)
      sign, whole, fraction, exponent = found.captures
      fraction = fraction.to_s.delete("_")
      finite("#{sign}#{whole}#{fraction}".to_i, exponent.to_i - fraction.size, sign == "-" ? -1 : 1)
    end

    def convert(value, digits = nil)
      raise ArgumentError, "negative precision" if digits && (digits = digits.to_int) < 0
      case value
      when BigDecimal then value
      when Integer then finite(value, 0)
      when Float
        raise ArgumentError, "precision too large." if digits && digits > 16 && value.finite?
        return parse(format("%.#{digits - 1}e", value), true) if digits&.positive? && value.finite?
        parse(value.to_s, true).then { it.n_significant_digits > 16 ? it.truncate(16 - it.exponent) : it }
      when Rational
        raise ArgumentError, "can't omit precision for a Rational." unless digits
        finite(value.numerator, 0).div(value.denominator, digits)
      when Complex
        value.imaginary.zero? ? convert(value.real, digits) : raise(ArgumentError, "Unable to make a BigDecimal from non-zero imaginary part")
      else
        text = String.try_convert(value) or
          raise TypeError, "can't convert #{[nil, true, false].include?(value) ? value.inspect : value.class} into BigDecimal"
        raise ArgumentError, "string contains null byte" if text.include?("\0")
        parse(text.strip, true) or raise ArgumentError, "invalid value for BigDecimal(): \"#{text}\""
      end
    end
  end

  attr_reader :sign

  def initialize(units, shift, sign)
    @units, @shift, @sign = units, shift, sign
    freeze
  end

  def nan? = @sign == 0
  def finite? = @sign != 0 && @sign.abs != 3
  def infinite? = (@sign / 3 if @sign.abs == 3)
  def zero? = @sign.abs == 1
  def nonzero? = (self unless zero?)
  def n_significant_digits = @units == 0 ? 0 : @units.abs.to_s.size
  def exponent = n_significant_digits + @shift
  def scale = [-@shift, 0].max
  def precision = @units == 0 ? 0 : [exponent, 0].max + scale
  def precision_scale = [precision, scale]
  def split = [@sign <=> 0, finite? ? @units.abs.to_s : nan? ? "NaN" : "Infinity", 10, exponent]
  def hash = [@units, @shift, @sign].hash
  def dup = self
  alias clone dup
  def inspect = layout("")
  def to_s(format = nil) = layout(format)
  def _dump(_depth = nil) = "#{stored_digits}:#{layout("")}".b
  def to_r = refuse_special || (@shift < 0 ? Rational(@units, 10**-@shift) : Rational(@units * 10**@shift))
  def to_i = refuse_special || (exponent <= 0 ? 0 : to_r.truncate)
  alias to_int to_i
  def to_f = finite? ? layout("").to_f : nan? ? Float::NAN : @sign * Float::INFINITY
  def coerce(other) = [operand(other) || raise(TypeError, "#{other.class} can't be coerced into BigDecimal"), self]

  def <=>(other)
    return nan? ? nil : finite? ? to_r <=> other : @sign <=> 0 if Rational === other
    right = operand(other) or return (other.coerce(self).then { |left, right| left <=> right } if other.respond_to?(:coerce))
    return if nan? || right.nan?
    return rank <=> right.rank unless @sign == right.sign && @sign.abs == 2
    return @units <=> right.units if @shift == right.shift
    (exponent <=> right.exponent).nonzero?&.*(@sign / 2) || aligned(right).then { |own, theirs| own <=> theirs }
  end

  def ==(other)
    return (self <=> other) == 0 if Rational === other || operand(other)
    other.respond_to?(:coerce) && other.coerce(self).then { |left, right| left == right } ? true : false
  end
  alias === ==
  alias eql? ==

  def <(other) = ordered(other, :<)
  def <=(other) = ordered(other, :<=)
  def >(other) = ordered(other, :>)
  def >=(other) = ordered(other, :>=)

  protected

  attr_reader :units, :shift

  def rank = zero? ? 0 : @sign
  def polarity = @sign < 0 ? -1 : 1

  private

  def finite(units, shift, zero_sign = 1) = BigDecimal.__send__(:finite, units, shift, zero_sign)
  def special(sign) = BigDecimal.__send__(:special, sign)

  # CRuby keeps digits in groups of nine, counted from the point, and some results depend on how many it has.
  def stored_digits = [(exponent + 8) / 9 - @shift / 9, 1].max * 9

  def refuse_special
    raise FloatDomainError, "Computation results in '#{layout("")}'#{" (Not a Number)" if nan?}" unless finite?
  end

  def operand(other, digits = 0)
    case other
    when BigDecimal then other
    when Integer, Float then BigDecimal(other)
    when Rational then BigDecimal(other, [digits, stored_digits, 32].max)
    end
  end

  def coerced(other, operator)
    unless other.respond_to?(:coerce)
      raise TypeError, "#{[nil, true, false].include?(other) ? other.inspect : other.class} can't be coerced into BigDecimal"
    end
    left, right = other.coerce(self)
    left.public_send(operator, right)
  end

  def ordered(other, operator)
    return !!(self <=> other)&.public_send(operator, 0) if Rational === other || operand(other)
    outcome = coerced(other, operator) if other.respond_to?(:coerce)
    outcome.nil? ? raise(ArgumentError, "comparison of BigDecimal with #{other.nil? ? "nil" : other.class} failed") : outcome
  end

  # The units of both at the smaller shift, and that shift.
  def aligned(other)
    least = [@shift, other.shift].min
    [@units * 10**(@shift - least), other.units * 10**(other.shift - least), least]
  end

  def layout(format)
    raise ArgumentError, "argument must be positive" if Integer === format && format <= 0
    format = format.to_s
    group, digits = format[/\d+/].to_i, @units.abs.to_s
    spaced = ->(text) { group > 0 ? text.scan(/.{1,#{group}}/).join(" ") : text }
    body = if @sign.abs != 2 then nan? ? "NaN" : zero? ? "0.0" : "Infinity"
           elsif format.match?(/f/i)
             digits = (digits + "0" * [@shift, 0].max).rjust(scale + 1, "0")
             "#{spaced.(digits[0, digits.size - scale].reverse).reverse}.#{scale == 0 ? "0" : spaced.(digits[-scale..])}"
           else "0.#{spaced.(digits)}e#{exponent}"
           end
    "#{@sign < 0 ? "-" : (format[/\A[+ ]/] unless nan?)}#{body}".force_encoding(Encoding::US_ASCII)
  end
end

module Kernel
  module_function def BigDecimal(value, digits = nil, exception: true)
    BigDecimal.__send__(:convert, value, digits)
  rescue ArgumentError, TypeError
    raise if exception
  end
end

require "bigdecimal/rounding"
require "bigdecimal/arithmetic"
