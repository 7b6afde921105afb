# A Range's ends, and what lies between them.
class Range
  def begin = @__begin
  def end = @__end
  def exclude_end? = @__excl ? true : false

  def ===(value) = __covers?(value)
  def cover?(value) = Range === value ? __covers_range?(value) : __covers?(value)

  def include?(value)
    first = @__begin
    last = @__end
    return __covers?(value) if Numeric === first || Numeric === last || Time === first || Time === last
    return __covers_value?(value) if first.respond_to?(:to_int) || last.respond_to?(:to_int)
    return true if nil.equal?(first) && nil.equal?(last) && (Numeric === value || Time === value)
    raise TypeError, "cannot determine inclusion in beginless/endless ranges" if nil.equal?(first) || nil.equal?(last)
    return super unless String === first && String === last
    return false unless (value = String.try_convert(value))

    if first.bytesize == 1 && last.bytesize == 1 && first.ascii_only? && last.ascii_only?
      return value.bytesize == 1 && __covers_value?(value)
    end

    __each_successor { |text| return true if text == value }
    false
  end
  alias member? include?

  def overlap?(other)
    raise TypeError, "wrong argument type #{other.__class} (expected Range)" unless Range === other
    return false unless __reaches?(other.__begin) && other.__reaches?(@__begin)

    first, other_first = @__begin, other.__begin
    first, other_first = @__end, other.__end if nil.equal?(first) && nil.equal?(other_first)
    return false if !nil.equal?(first) && !nil.equal?(other_first) && __rank(first, other_first) > 1

    __reaches?(@__begin) && other.__reaches?(other.__begin)
  end

  def min(count = (missing = true; nil))
    raise RangeError, "cannot get the minimum of beginless range" if nil.equal?(@__begin)
    if defined?(yield)
      raise RangeError, "cannot get the minimum of endless range with custom comparison method" if nil.equal?(@__end)

      return super(count)
    end
    return __first(count) unless missing

    order = nil.equal?(@__end) ? -1 : __order(@__begin, @__end)
    @__begin unless order > 0 || order == 0 && @__excl
  end

  def max(count = (missing = true; nil))
    first = @__begin
    last = @__end
    raise RangeError, "cannot get the maximum of endless range" if nil.equal?(last)

    if defined?(yield) || !missing || @__excl && !(Numeric === last)
      counts_down = !first || Integer === first && Integer === last
      return __reverse_each.first(count) if count && counts_down && !defined?(yield)
      raise RangeError, "cannot get the maximum of beginless range with custom comparison method" if nil.equal?(first)

      return super(count)
    end

    order = nil.equal?(first) ? -1 : __order(first, last)
    return if order > 0
    return last unless @__excl
    raise TypeError, "cannot exclude non Integer end value" unless Integer === last
    return if order == 0
    raise TypeError, "cannot exclude end value with non Integer begin value" unless Integer === first || !first

    last - 1
  end

  def minmax = defined?(yield) ? super : [min, max]

  primitive def covers?(value)
    first = @__begin
    last = @__end
    return __covers_value?(value) unless Integer === value && Integer === first && Integer === last

    first <= value && (@__excl ? value < last : value <= last)
  end

  primitive def covers_value?(value)
    (nil.equal?(@__begin) || __rank(@__begin, value) <= 0) &&
      (nil.equal?(@__end) || __rank(value, @__end) <= (@__excl ? -1 : 0))
  end

  # Whether its end is not before `value`, where nil is before everything.
  primitive def reaches?(value)
    nil.equal?(value) || nil.equal?(@__end) || __rank(value, @__end) <= (@__excl ? -1 : 0)
  end

  primitive def covers_range?(other)
    first, last, excludes = other.__begin, other.__end, other.__exclude_end?
    return false if nil.equal?(first) && !nil.equal?(@__begin) || nil.equal?(last) && !nil.equal?(@__end)
    return false unless other.__reaches?(first) && (nil.equal?(first) || __covers_value?(first))
    return !nil.equal?(last) || excludes || !@__excl if nil.equal?(@__end)

    order = __rank(@__end, last)
    return false if order > 1
    return order > 0 if @__excl && !excludes
    return order >= 0 if order >= 0 || @__excl || !excludes

    greatest = begin
      other.max
    rescue TypeError
      nil
    end
    !nil.equal?(greatest) && __rank(@__end, greatest) >= 0
  end
end
