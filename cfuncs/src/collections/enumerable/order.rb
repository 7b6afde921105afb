# Sorting an Enumerable, and its extremes. A direction is -1 for the least and 1 for the greatest.
module Enumerable
  def sort = defined?(yield) ? __entries.__merge_sort { |left, right| yield left, right } : __entries.__sorted

  def sort_by
    return __enumerator(:sort_by) { __known_size } unless defined?(yield)

    items = []
    keys = []
    __each_item do |item|
      keys.__push(yield item)
      items.__push(item)
    end
    items.__sorted_by(keys)
  end

  def min(count = nil) = defined?(yield) ? __extreme(count, -1) { |a, b| yield a, b } : __extreme(count, -1)
  def max(count = nil) = defined?(yield) ? __extreme(count, 1) { |a, b| yield a, b } : __extreme(count, 1)

  def minmax(&compare)
    items = __entries
    [items.__min(&compare), items.__max(&compare)]
  end

  def min_by(count = nil)
    return __enumerator(:min_by, *([count] if count)) { __known_size } unless defined?(yield)

    __extreme_by(count, -1) { |item| yield item }
  end

  def max_by(count = nil)
    return __enumerator(:max_by, *([count] if count)) { __known_size } unless defined?(yield)

    __extreme_by(count, 1) { |item| yield item }
  end

  def minmax_by
    return __enumerator(:minmax_by) { __known_size } unless defined?(yield)

    pairs = []
    __each_item { |item| pairs.__push([item, yield(item)]) }
    [-1, 1].__map { |direction| pairs.__extreme_by(nil, direction) { |pair| pair[1] }&.__at(0) }
  end

  primitive def extreme(count, direction)
    return __first_sorted(count, direction) { __entries.__sort { |a, b| yield a, b } } if count && defined?(yield)
    return __first_sorted(count, direction) { __entries.__sorted } if count

    best = nil
    is_empty = true
    __each_element do |item|
      order = defined?(yield) ? __order_from(yield(item, best), item, best) : __order(item, best) unless is_empty
      best = item if is_empty || order == direction
      is_empty = false
    end
    best
  end

  primitive def extreme_by(count, direction)
    return __first_sorted(count, direction) { __sort_by { |item| yield item } } if count

    best = best_key = nil
    is_empty = true
    __each_item do |item|
      key = yield item
      if is_empty || direction == (Integer === key && Integer === best_key ? key <=> best_key : __order(key, best_key))
        best = item
        best_key = key
      end
      is_empty = false
    end
    best
  end

  # The block sorts everything.
  primitive def first_sorted(count, direction)
    count = Integer.__word(count)
    raise ArgumentError, "negative size (#{count})" if count < 0
    return [] if count == 0

    direction < 0 ? yield.__first(count) : yield.__last(count).__reverse!
  end
end
