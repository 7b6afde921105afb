# Sorting an Enumerable, and its extremes. A direction is -1 for the least and 1 for the greatest.
module Enumerable
  def sort = defined?(yield) ? __entries.__merge_sort { |left, right| yield left, right } : __entries.__sorted

  def sort_by(&)
    return __enumerator(:sort_by) { __known_size } unless defined?(yield)
    return __with_values(:sort_by, &) if __wants_values?(&)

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

  def min_by(count = nil, &)
    return __enumerator(:min_by, *([count] if count)) { __known_size } unless defined?(yield)
    return __with_values(:min_by, count, &) if __wants_values?(&)

    __extreme_by(count, -1) { |item| yield item }
  end

  def max_by(count = nil, &)
    return __enumerator(:max_by, *([count] if count)) { __known_size } unless defined?(yield)
    return __with_values(:max_by, count, &) if __wants_values?(&)

    __extreme_by(count, 1) { |item| yield item }
  end

  def minmax_by(&)
    return __enumerator(:minmax_by) { __known_size } unless defined?(yield)
    return __with_values(:minmax_by, &) if __wants_values?(&)

    pairs = []
    __each_item { |item| pairs.__push([item, yield(item)]) }
    [-1, 1].__map { |direction| pairs.__extreme_by(nil, direction) { |pair| pair[1] }&.__at(0) }
  end

  primitive def extreme(count, direction, &compare)
    return __best_few(count, direction, compare) { |item| item } if count

    best = nil
    is_empty = true
    __each_element do |item|
      order = defined?(yield) ? __order_from(yield(item, best), item, best) : __order(item, best) unless is_empty
      best = item if is_empty || order == direction
      is_empty = false
    end
    best
  end

  primitive def extreme_by(count, direction, &)
    return __best_few(count, direction, nil, &) if count

    best = best_key = nil
    is_empty = true
    __each_item do |item|
      key = yield item
      if is_empty || direction == __order_keys(key, best_key)
        best = item
        best_key = key
      end
      is_empty = false
    end
    best
  end

  primitive def order_keys(left, right) = Integer === left && Integer === right ? left <=> right : __order(left, right)

  # Never holds more than four times as many as are wanted. The block gives keys, which `compare` may order.
  primitive def best_few(count, direction, compare)
    count = Integer.__word(count)
    raise ArgumentError, "negative size (#{count})" if count < 0
    return [] if count == 0

    items = []
    keys = []
    limit = is_full = nil
    __each_item do |item|
      key = yield item
      if is_full
        order = compare ? __order_from(compare.call(key, limit), key, limit) : __order_keys(key, limit)
        next unless order == direction
      end

      items.__push(item)
      next if keys.__push(key).__size < 4 * count

      limit = items.__keep_best(keys, count, direction, &compare)
      is_full = true
    end
    items.__keep_best(keys, count, direction, &compare) if items.__size > count
    sorted = compare ? items.__merge_sort(&compare) : items.__sorted_by(keys)
    direction > 0 ? sorted.__reverse! : sorted
  end
end
