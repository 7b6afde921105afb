# Sorting an Array, and its extremes.
class Array
  def sort = defined?(yield) ? __copy.__merge_sort { |left, right| yield left, right } : __sorted

  def sort!
    __check_unfrozen
    __replace(defined?(yield) ? __copy.__merge_sort { |left, right| yield left, right } : __sorted)
  end

  def sort_by!
    return __enumerator(:sort_by!) { __size } unless defined?(yield)

    __check_unfrozen
    __size > 1 ? __replace(__sort_by { |item| yield item }) : self
  end

  def min(count = nil)
    return __extreme(count, -1) { |left, right| yield left, right } if defined?(yield)
    return __extreme(count, -1) if count
    return __least unless __is_plain_pair?

    __at(1) < __at(0) ? __at(1) : __at(0)
  end

  def max(count = nil)
    return __extreme(count, 1) { |left, right| yield left, right } if defined?(yield)
    return __extreme(count, 1) if count
    return __greatest unless __is_plain_pair?

    __at(1) > __at(0) ? __at(1) : __at(0)
  end

  def minmax = defined?(yield) ? super : [__least, __greatest]

  # `[a, b].max` is common enough to be worth inlining, which saves making the Array.
  primitive def is_plain_pair?
    return false unless __size == 2

    first = __at(0)
    second = __at(1)
    Integer === first ? Integer === second : Float === first && Float === second && first == first && second == second
  end

  # Stable. It uses the receiver, which nothing else may reach, as one of its two buffers.
  primitive def merge_sort
    source = self
    target = __copy
    size = __size
    width = 1
    while width < size
      index = 0
      while index < size
        left = index
        right = middle = left + width < size ? left + width : size
        stop = middle + width < size ? middle + width : size
        while index < stop
          takes_right = left == middle
          if !takes_right && right < stop
            order = yield source.__at(left), source.__at(right)
            takes_right = (Integer === order ? order : __order_from(order, source.__at(left), source.__at(right))) > 0
          end
          target.__store(index, source.__at(takes_right ? right : left))
          takes_right ? right += 1 : left += 1
          index += 1
        end
      end
      source, target = target, source
      width *= 2
    end
    source
  end
end
