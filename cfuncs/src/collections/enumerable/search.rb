# Finding, counting and choosing the items of an Enumerable.
module Enumerable
  def all?(pattern = (missing = true))
    __warn_always("given block not used") if !missing && defined?(yield)
    __each_yield do |item, values|
      next if missing ? (defined?(yield) ? (values ? yield(*values) : yield(item)) : item) : pattern === item

      return false
    end
    true
  end

  def any?(pattern = (missing = true))
    __warn_always("given block not used") if !missing && defined?(yield)
    __each_yield do |item, values|
      return true if missing ? (defined?(yield) ? (values ? yield(*values) : yield(item)) : item) : pattern === item
    end
    false
  end

  def none?(pattern = (missing = true))
    __warn_always("given block not used") if !missing && defined?(yield)
    __each_yield do |item, values|
      return false if missing ? (defined?(yield) ? (values ? yield(*values) : yield(item)) : item) : pattern === item
    end
    true
  end

  def one?(pattern = (missing = true))
    __warn_always("given block not used") if !missing && defined?(yield)
    found = false
    __each_yield do |item, values|
      next unless missing ? (defined?(yield) ? (values ? yield(*values) : yield(item)) : item) : pattern === item
      return false if found

      found = true
    end
    found
  end

  def include?(wanted)
    __each_item { |item| return true if __same?(item, wanted) }
    false
  end
  alias member? include?

  def count(wanted = (missing = true))
    __warn_always("given block not used") if !missing && defined?(yield)
    count = 0
    __each_yield do |item, values|
      count += 1 if missing ? !defined?(yield) || (values ? yield(*values) : yield(item)) : __same?(item, wanted)
    end
    count
  end

  def find(fallback = nil, &)
    return __enumerator(:find, *([fallback] if fallback)) unless defined?(yield)
    return __find(fallback) { |key, value| yield key, value } if __splits_pairs_for?(&)
    return __with_values(:find, fallback, &) if __wants_values?(&)

    __each_item { |item| return item if yield item }
    fallback&.call
  end
  alias detect find

  def find_index(wanted = (missing = true))
    return __enumerator(:find_index) if missing && !defined?(yield)

    __warn_always("given block not used") if !missing && defined?(yield)
    index = 0
    __each_yield do |item, values|
      return index if missing ? (values ? yield(*values) : yield(item)) : __same?(item, wanted)

      index += 1
    end
    nil
  end

  def select(&)
    return __enumerator(:select) { __known_size } unless defined?(yield)
    return __with_values(:select, &) if __wants_values?(&)

    result = []
    __each_item { |item| result.__push(item) if yield item }
    result
  end
  alias filter select
  alias find_all select

  def reject(&)
    return __enumerator(:reject) { __known_size } unless defined?(yield)
    return __with_values(:reject, &) if __wants_values?(&)

    result = []
    __each_item { |item| result.__push(item) unless yield item }
    result
  end

  def compact = __entries.__compact

  def grep(pattern, &block) = __select_matching(pattern, true, &block)
  def grep_v(pattern, &block) = __select_matching(pattern, false, &block)

  def first(count = (missing = true))
    return __first_items(count) unless missing

    first = nil
    __each_item do |item|
      first = item
      break
    end
    first
  end

  def take(count) = __first_items(count)

  def take_while
    return __enumerator(:take_while) unless defined?(yield)

    result = []
    __each_yield { |item, values| (values ? yield(*values) : yield(item)) ? result.__push(item) : break }
    result
  end

  def drop(count)
    count = Integer.__word(count)
    raise ArgumentError, "attempt to drop negative size" if count < 0

    result = []
    __each_item { |item| count > 0 ? count -= 1 : result.__push(item) }
    result
  end

  def drop_while(&)
    return __enumerator(:drop_while) unless defined?(yield)
    return __with_values(:drop_while, &) if __wants_values?(&)

    result = []
    __each_item { |item| result.__push(item) unless result.__empty? && yield(item) }
    result
  end

  def uniq
    firsts = {}
    __each_yield do |item, values|
      key = defined?(yield) ? (values ? yield(*values) : yield(item)) : item
      firsts.__store(key, item) unless firsts.__key?(key)
    end
    firsts.__values
  end

  primitive def first_items(count)
    count = Integer.__word(count)
    raise ArgumentError, "attempt to take negative size" if count < 0
    raise ArgumentError, "array size too big" if count >= 1 << 60

    result = []
    __each_item { |item| break if result.__push(item).__size == count } if count > 0
    result
  end

  primitive def select_matching(pattern, wanted, &)
    return __with_values(:select_matching, pattern, wanted, &) if __wants_values?(&)

    result = []
    earlier_match = __current_match
    is_quiet = Regexp === pattern && !defined?(yield)
    __each_item do |item|
      matches = is_quiet ? pattern.__accepts?(item) : pattern === item
      result.__push(defined?(yield) ? yield(item) : item) if matches ? wanted : !wanted
    end
    __restore_match(earlier_match) if is_quiet
    result
  end

  # The lowest Integer from `low` up to, but not including, `high` that the block of a `bsearch` accepts.
  primitive def bisect(low, high)
    found = nil
    while low < high
      middle = (low + high - 1) >> 1
      middle = low + (high - low) / 2 if Array === self
      verdict = yield middle
      if true.equal?(verdict)
        found = high = middle
      elsif !verdict
        low = middle + 1
      elsif Numeric === verdict
        return middle if (direction = __order(verdict, 0)) == 0

        direction < 0 ? high = middle : low = middle + 1
      else
        raise TypeError, "wrong argument type #{verdict.__class} (must be numeric, true, false or nil)"
      end
    end
    found
  end
end
