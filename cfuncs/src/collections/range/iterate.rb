# Walking through a Range.
class Range
  include Enumerable

  def each
    return __enumerator(:each) { __size } unless defined?(yield)

    number = @__begin
    last = @__end
    return __each_successor { |item| yield item } unless Integer === number && Integer === last

    last -= 1 if @__excl
    while number <= last
      yield number
      number += 1
    end
    self
  end

  def reverse_each
    return __enumerator(:reverse_each) { __reverse_size } unless defined?(yield)
    raise TypeError, "can't iterate from NilClass" if nil.equal?(@__end)

    first = @__begin
    return super unless Integer === @__end && (Integer === first || nil.equal?(first))

    number = @__excl ? @__end - 1 : @__end
    while !first || number >= first
      yield number
      number -= 1
    end
    self
  end

  def step(stride = (missing = true; 1))
    return __step_enumerator(:step, missing ? [] : [stride], stride) unless defined?(yield)

    number = @__begin
    last = @__end
    unless Integer === number && Integer === last && Integer === stride && stride > 0
      __check_stride(stride, missing)
      __each_stride(stride) { |item| yield item }
      return self
    end

    last -= 1 if @__excl
    while number <= last
      yield number
      number += stride
    end
    self
  end

  def %(stride) = defined?(yield) ? __step(stride) { |item| yield item } : __step_enumerator(:%, [stride], stride)

  def to_a
    raise RangeError, "cannot convert endless range to an array" if nil.equal?(@__end)
    return super unless Integer === @__begin && Integer === @__end && __has_plain_each?

    first = @__begin
    Array.new(__size) { |index| first + index }
  end
  alias entries to_a

  def to_set(...)
    raise RangeError, "cannot convert endless range to a set" if nil.equal?(@__end)

    super
  end

  def first(count = (missing = true))
    raise RangeError, "cannot get the first element of beginless range" if nil.equal?(@__begin)
    return @__begin if missing

    count = Integer.__word(count)
    raise ArgumentError, "negative array size (or size too big)" if count < 0

    __first_items(count)
  end

  def last(count = (missing = true))
    raise RangeError, "cannot get the last element of endless range" if nil.equal?(@__end)
    return @__end if missing
    return __to_a.__last(count) unless Integer === @__begin && Integer === @__end && __has_plain_each?

    count = [Integer.__word(count), __size].__min
    first = (@__excl ? @__end : @__end + 1) - count
    Array.new(count) { |index| first + index }
  end

  def size
    first = @__begin
    last = @__end
    unless Integer === first
      __check_iterable
      return
    end
    return last < first ? 0 : last - first + (@__excl ? 0 : 1) if Integer === last
    return Float::INFINITY if nil.equal?(last)

    first.__count_steps(last, 1, @__excl) if Numeric === last
  end

  def count(*wanted)
    return super if defined?(yield) || !wanted.__empty?
    return Float::INFINITY if nil.equal?(@__begin) || nil.equal?(@__end)

    Integer === @__begin && Integer === @__end ? __size : super
  end

  def sum(total = 0)
    return super unless !defined?(yield) && Integer === @__begin && Integer === @__end && Integer === total

    count = __size
    total + count * (2 * @__begin + count - 1) / 2
  end

  def bsearch
    low = @__begin
    high = @__end
    has_floats = Float === low || Float === high
    unless has_floats || Integer === (low || high) && Integer === (high || low)
      raise TypeError, "can't do binary search for #{low.__class}"
    end
    return __enumerator(:bsearch) unless defined?(yield)

    if has_floats
      low = Kernel.__Float(low || -Float::INFINITY).__rank
      high = Kernel.__Float(high || Float::INFINITY).__rank
      found = __bisect(low, @__excl ? high : high + 1) { |rank| yield Float.__at_rank(rank) }
      return found && Float.__at_rank(found)
    end

    stop = high ? (@__excl ? high : high + 1) : __gallop(low, 1) { |number| yield number } + 1
    __bisect(low || __gallop(high, -1) { |number| yield number }, stop) { |number| yield number }
  end

  # Doubles the distance from `start` until the block of a `bsearch` points back toward it.
  primitive def gallop(start, distance)
    while true
      verdict = yield start + distance
      points_down = Numeric === verdict ? verdict < 0 : (verdict ? true : false)
      return start + distance if points_down == (distance > 0) || Numeric === verdict && verdict == 0

      distance *= 2
    end
  end

  primitive def reverse_size
    first = @__begin
    last = @__end
    return Float::INFINITY if nil.equal?(first) && Integer === last
    raise TypeError, "can't iterate from #{last.__class}" if !last || !first.respond_to?(:succ)
    raise TypeError, "can't iterate from #{last.__class}" if Integer === first && !(Numeric === last)

    __size
  end

  primitive def check_iterable
    raise TypeError, "can't iterate from #{@__begin.__class}" unless @__begin.respond_to?(:succ)
  end

  primitive def each_successor
    item = @__begin
    last = @__end
    if Symbol === item && (Symbol === last || nil.equal?(last))
      Range.new(item.to_s, last&.to_s, @__excl).__each_successor { |name| yield name.to_sym }
    elsif !(String === item) && !(Integer === item) && (text = String.__try_convert(item))
      Range.new(text, String.__try_convert(last) || last, @__excl).__each_successor { |other| yield other }
    elsif String === item && !nil.equal?(last)
      item.__upto(last, @__excl) { |text| yield text }
    else
      __check_iterable
      item = item.dup if String === item
      until (order = nil.equal?(last) ? -1 : __rank(item, last)) > 0 || order == 0 && @__excl
        following = item.succ if String === item
        yield item
        break if order == 0

        item = following || item.succ
      end
    end
    self
  end

  primitive def check_stride(stride, missing)
    first = @__begin
    is_numeric = Numeric === first || nil.equal?(first) && Numeric === @__end
    if missing && !(is_numeric || String === first || Symbol === first)
      raise ArgumentError, "step is required for non-numeric ranges"
    end
    raise ArgumentError, "step can't be 0" if Numeric === first && __same?(stride, 0)
  end

  primitive def step_enumerator(name, arguments, stride)
    __check_stride(stride, arguments.__empty?)
    first = @__begin
    last = @__end
    if Numeric === stride && Numeric === (first || last) && Numeric === (last || first)
      return Enumerator::ArithmeticSequence.__build(self, name, arguments, first, last, stride, @__excl)
    end
    raise ArgumentError, "#step for non-numeric beginless ranges is meaningless" if nil.equal?(first)

    __enumerator(name, *arguments)
  end

  primitive def each_stride(stride)
    item = @__begin
    last = @__end
    raise ArgumentError, "#step iteration for beginless ranges is meaningless" if nil.equal?(item)

    if Numeric === item && Numeric === stride && (Numeric === last || nil.equal?(last))
      item.__each_step(last, stride, @__excl) { |number| yield number }
    elsif (String === item || Symbol === item) && Integer === stride
      raise ArgumentError, "step can't be #{stride == 0 ? 0 : "negative"}" if stride <= 0

      index = -1
      __each_successor { |text| yield text if (index += 1) % stride == 0 }
    else
      __each_sum(stride) { |sum| yield sum }
    end
  end

  # Adds `stride` again and again, provided that this moves toward the end.
  primitive def each_sum(stride)
    item = @__begin
    last = @__end
    direction = nil.equal?(last) ? -1 : __rank(item, last)
    return if last && direction != 0 && direction != __rank(item, item + stride)

    while true
      order = nil.equal?(last) ? -1 : __rank(item, last)
      order = -order if direction == 1 && order < 2
      break if order > 0 || order == 0 && @__excl

      yield item
      break if order == 0

      item += stride
    end
  end
end
