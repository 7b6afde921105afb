# Enumerable's iterators, and the two forms of `each` that all its methods are written with.
module Enumerable
  # Yields one item at a time: an Array where `each` yields several values.
  primitive def each_item(&)
    __has_plain_each? ? each(&) : __each_packed(&)
  end

  # For a block that gets the values as they came: yields each item with those that it packs, or nil if it is just one.
  primitive def each_yield
    __has_plain_each? ? each { |item| yield item, nil } : __each_spread { |item, values| yield item, values }
  end

  # Array replaces this with a loop that does not call `each`.
  primitive def each_element = __each_item { |item| yield item }

  primitive def each_packed(*arguments)
    each(*arguments) { |*values| yield values.__size > 1 ? values : values.__at(0) }
  end

  primitive def each_spread
    each { |*values| yield values.__size > 1 ? values : values.__at(0), (values unless values.__size == 1) }
  end

  # Most methods give their block one item. A lambda of several parameters gets instead the values that `each` yielded
  # together, and any block gets nothing where `each` yielded nothing. This says whether a block could tell.
  primitive def wants_values?(&) = !__has_plain_each? && __counts_arguments?(&)

  # Runs the method `name` for such a block.
  primitive def with_values(name, *arguments, &block)
    spreads = __lambda_spreads?(&block)
    values = nil
    items = Enumerator.new do |yielder|
      __each_spread do |item, yielded|
        values = yielded
        yielder << item
      end
    end
    items.__call_builtin(name, *arguments) do |item|
      values && (spreads || values.__empty?) ? yield(*item) : yield(item)
    end
  end

  # Whether a lambda needs two arguments, and `each` may be one that hands the halves of its pairs to such a block.
  primitive def splits_pairs_for?(&block)
    __may_split_pairs? && __given_lambda?(&block) && (block.arity == 2 || block.arity == -3 && Hash === self)
  end

  primitive def may_split_pairs? = Hash === self || !__has_plain_each?

  def each_entry(*arguments, &)
    return __enumerator(:each_entry, *arguments) { __known_size } unless defined?(yield)

    if arguments.__empty? && __wants_values?(&)
      __with_values(:each_entry, &)
    else
      __each_packed(*arguments, &)
    end
    self
  end

  def each_with_index(*arguments)
    return __enumerator(:each_with_index, *arguments) { __known_size } unless defined?(yield)

    index = -1
    if arguments.__empty?
      __each_item { |item| yield item, index += 1 }
    else
      __each_packed(*arguments) { |item| yield item, index += 1 }
    end
    self
  end

  def each_with_object(memo)
    return __enumerator(:each_with_object, memo) { __known_size } unless defined?(yield)

    __each_item { |item| yield item, memo }
    memo
  end

  def reverse_each(*arguments)
    return __enumerator(:reverse_each, *arguments) { __known_size } unless defined?(yield)

    __entries(*arguments).__reverse_each { |item| yield item }
    self
  end

  def each_slice(size)
    count = Integer.__word(size)
    raise ArgumentError, "invalid slice size" if count <= 0
    return __enumerator(:each_slice, size) { __count_slices(count) } unless defined?(yield)

    slice = []
    __each_item do |item|
      next if slice.__push(item).__size < count

      full = slice
      slice = []
      yield full
    end
    yield slice unless slice.__empty?
    self
  end

  def each_cons(size)
    count = Integer.__word(size)
    raise ArgumentError, "invalid size" if count <= 0
    unless defined?(yield)
      return __enumerator(:each_cons, size) { (total = __known_size) && (total < count ? 0 : total - count + 1) }
    end

    window = []
    __each_item do |item|
      window.__shift if window.__size == count
      yield window.__copy if window.__push(item).__size == count
    end
    self
  end

  def cycle(count = nil, &)
    return __enumerator(:cycle, *([count] if count)) { __cycle_size(__known_size, count) } unless defined?(yield)
    return __with_values(:cycle, count, &) if __wants_values?(&)
    return if !nil.equal?(count) && (count = Integer.__word(count)) <= 0

    items = []
    __each_item do |item|
      items.__push(item)
      yield item
    end
    items.__cycle(count && count - 1) { |item| yield item }
  end

  primitive def count_slices(count)
    total = __known_size
    total.nil? || Float === total && total.infinite? ? total : (total + count - 1).div(count)
  end

  primitive def cycle_size(size, count)
    return size if size.nil? || size == 0
    return Float::INFINITY if nil.equal?(count)

    count = Integer.__word(count)
    count > 0 ? size * count : 0
  end
end
