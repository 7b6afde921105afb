# Array's iterators. Each reads the size anew at every step, since the block may change it.
class Array
  include Enumerable

  def initialize(size = (no_size = true), value = (no_value = true; nil))
    if no_size
      __warn_if_verbose("given block not used") if defined?(yield)
      return __clear
    end
    if no_value && !(Integer === size) && (source = Array.__try_convert(size))
      return __replace(source)
    end
    return __repeat(size, value) unless defined?(yield)

    size = __make_room(size)
    __warn_always("block supersedes default value argument") unless no_value
    index = 0
    while index < size
      __push(yield index)
      index += 1
    end
    self
  end

  def each
    return __enumerator(:each) { __size } unless defined?(yield)

    index = 0
    while index < __size
      yield __at(index)
      index += 1
    end
    self
  end

  def each_index
    return __enumerator(:each_index) { __size } unless defined?(yield)

    index = 0
    while index < __size
      yield index
      index += 1
    end
    self
  end

  def reverse_each
    return __enumerator(:reverse_each) { __size } unless defined?(yield)

    index = __size
    while index > 0
      index -= 1
      yield __at(index)
      index = __size if index > __size
    end
    self
  end

  def cycle(count = nil)
    return __enumerator(:cycle, *([count] if count)) { __cycle_size(__size, count) } unless defined?(yield)

    count = Integer.__word(count) unless nil.equal?(count)
    __each { |item| yield item } while !__empty? && (!count || (count -= 1) >= 0)
    nil
  end

  def map
    return __enumerator(:map) { __size } unless defined?(yield)

    result = Array.__with_room(__size)
    index = 0
    while index < __size
      result.__push(yield __at(index))
      index += 1
    end
    result
  end
  alias collect map

  def map!
    return __enumerator(:map!) { __size } unless defined?(yield)

    __check_unfrozen
    index = 0
    while index < __size
      __store(index, yield(__at(index)))
      index += 1
    end
    self
  end
  alias collect! map!

  def fill(first = (missing = true; nil), second = nil, third = (no_third = true; nil))
    unless defined?(yield)
      raise ArgumentError, "wrong number of arguments (given 0, expected 1..3)" if missing

      return __fill_with(first, second, third)
    end
    raise ArgumentError, "wrong number of arguments (given 3, expected 0..2)" unless no_third

    index, stop = __prepare_fill(first, second)
    while index < stop
      value = yield index
      break if index >= __size

      __store(index, value)
      index += 1
    end
    self
  end

  def zip(*others, &block)
    count = __size
    others = others.__map { |other| Array.__try_convert(other) || __take_for_zip(other, count) }
    rows = Array.__with_room(count) unless defined?(yield)
    spreads = !rows && __lambda_spreads?(&block)
    only = others.__at(0) if others.__size == 1
    index = 0
    while index < __size
      row = only ? [__at(index), only.__at(index)] : others.__map { |other| other.__at(index) }.__unshift(__at(index))
      if rows
        rows.__push(row)
      else
        spreads ? yield(*row) : yield(row)
      end
      index += 1
    end
    rows
  end

  def to_h(&block)
    return __to_h { |item| Array === item ? yield(*item) : yield(item) } if defined?(yield) && __lambda_spreads?(&block)

    result = {}
    index = 0
    while index < __size
      item = defined?(yield) ? yield(__at(index)) : __at(index)
      pair = Array === item ? item : Array.__try_convert(item)
      raise TypeError, "wrong element type #{item.__class} at #{index} (expected array)" unless pair
      raise ArgumentError, "wrong array length at #{index} (expected 2, was #{pair.__size})" unless pair.__size == 2

      result.__store(pair.__at(0), pair.__at(1))
      index += 1
    end
    result
  end

  def sum(total = 0)
    return __size == 0 ? total : __add_up(total) { |item| yield item } if defined?(yield)

    quick = __small_sum if __size > 16 && Integer === total
    return total + quick if quick
    return quick if __size > 4 && (quick = __float_sum(total))

    index = 0
    while index < __size && Integer === total && Integer === (item = __at(index))
      total += item
      index += 1
    end
    index == __size ? total : (index == 0 ? self : __drop(index)).__add_up(total) { |other| other }
  end

  def freeze = super

  primitive def push_flat(item) = (several = Array.__try_convert(item)) ? __concat(several) : __push(item)

  primitive def each_element
    index = 0
    while index < __size
      yield __at(index)
      index += 1
    end
  end

  # `self[sequence]`, for an arithmetic sequence of indices.
  primitive def slice_by_steps(sequence)
    first, last, step, excludes = sequence.begin, sequence.end, Integer.__word(sequence.step), sequence.exclude_end?
    first = Integer.__word(first) if first
    last = Integer.__word(last) if last
    first, last, excludes = (last && excludes ? last + 1 : last), first, false if step < 0
    start = first ? (first < 0 ? first + __size : first) : 0
    stop = last ? (last < 0 ? last + __size : last) + (excludes ? 0 : 1) : __size
    if step.__abs > 1 && (start < 0 || start > __size || stop - start > __size)
      raise RangeError, "#{sequence.inspect} out of range"
    end
    return if start < 0 || !(part = __slice(start, stop < start ? 0 : stop - start))

    part.__reverse! if step < 0
    Array.new((part.__size + step.__abs - 1) / step.__abs) { |index| part.__at(index * step.__abs) }
  end
end
