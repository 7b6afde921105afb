# The ways of choosing and arranging elements. Each counts through an Array of indices into a copy.
class Array
  def combination(count)
    return __enumerator(:combination, count) { __choices(__size, Integer.__word(count)) } unless defined?(yield)

    __each_ascending(Integer.__word(count), 1) { |chosen| yield chosen }
  end

  def repeated_combination(count)
    count = Integer.__word(count)
    unless defined?(yield)
      return __enumerator(:repeated_combination, count) { count == 0 ? 1 : __choices(__size + count - 1, count) }
    end

    __each_ascending(count, 0) { |chosen| yield chosen }
  end

  def permutation(count = nil)
    unless defined?(yield)
      return __enumerator(:permutation, *([count] if count)) { __arrangements(__size, Integer.__word(count || __size)) }
    end

    count = count ? Integer.__word(count) : __size
    return self if count < 0 || count > __size

    # The unchosen elements stay behind the chosen ones, in their first order.
    items = __copy
    size = items.__size
    offsets = Array.new(count, 0)
    place = 0
    while place >= 0
      yield items.__take(count)
      place = count - 1
      while place >= 0 && (offsets[place] += 1) == size - place
        items.__push(items.__delete_at(place))
        offsets[place] = 0
        place -= 1
      end
      items[place], items[place + offsets[place]] = items[place + offsets[place]], items[place] if place >= 0
    end
    self
  end

  def repeated_permutation(count)
    count = Integer.__word(count)
    return __enumerator(:repeated_permutation, count) { count < 0 ? 0 : __size**count } unless defined?(yield)

    Array.new(count, __copy).__each_product { |chosen| yield chosen } if count >= 0
    self
  end

  def product(*others)
    factors = others.__map { |other| Array.__implicit(other) }.__unshift(self).__map(&:dup)
    if defined?(yield)
      factors.__each_product { |chosen| yield chosen }
      return self
    end

    total = 1
    factors.__each { |factor| total *= factor.__size }
    raise RangeError, "too big to product" if total.__bit_length > 60

    result = []
    result.__make_room(total)
    factors.__each_product { |chosen| result.__push(chosen) }
    result
  end

  # Yields one element from each of the Arrays that this one holds, in every way.
  primitive def each_product
    return if __any? { |factor| factor.__empty? }

    indices = Array.new(__size, 0)
    chosen = __map { |factor| factor.__at(0) }
    place = 0
    while place >= 0
      yield chosen.__copy
      place = __size - 1
      while place >= 0
        index = indices[place] = (indices[place] + 1) % __at(place).__size
        chosen[place] = __at(place).__at(index)
        break if index > 0

        place -= 1
      end
    end
  end

  # Yields `count` elements at a time, each at least `gap` places after the one before.
  primitive def each_ascending(count, gap)
    last = __size - 1
    return self if count < 0 || count > 0 && (count - 1) * gap > last

    items = __copy
    indices = Array.new(count) { |place| place * gap }
    while true
      yield indices.__pick_from(items)
      place = count - 1
      place -= 1 while place >= 0 && indices[place] == last - (count - 1 - place) * gap
      return self if place < 0

      indices[place] += 1
      indices[place] = indices[place - 1] + gap while (place += 1) < count
    end
  end

  primitive def arrangements(size, count)
    return 0 if count < 0 || count > size

    total = 1
    count.__times { |taken| total *= size - taken }
    total
  end

  primitive def choices(size, count)
    return 0 if count < 0 || count > size

    count = size - count if count * 2 > size
    __arrangements(size, count) / __arrangements(count, count)
  end
end
