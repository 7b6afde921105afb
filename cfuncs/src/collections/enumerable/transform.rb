# Turning an Enumerable into another collection, or into one value.
module Enumerable
  def to_a(*arguments, **keywords)
    result = []
    if arguments.__empty? && keywords.__empty?
      __each_item do |item|
        result.__push(item)
        nil
      end
    else
      each(*arguments, **keywords) { |*values| result.__push(values.__size > 1 ? values : values.__at(0)) }
    end
    result
  end
  alias entries to_a

  def to_h(*arguments)
    result = {}
    each(*arguments) do |*values|
      result.__store_pair(defined?(yield) ? yield(*values) : (values.__size > 1 ? values : values.__at(0)))
    end
    result
  end

  def map(&)
    return __enumerator(:map) { __known_size } unless defined?(yield)
    return __map { |key, value| yield key, value } if __splits_pairs_for?(&)

    # `each` sees a block of the same arity, which returns nil.
    result = []
    count = __has_plain_each? ? 1 : __plain_parameter_count(&)
    if count == 1
      each { |item| nil if result.__push(yield item) }
    elsif count == 2
      each { |first, second| nil if result.__push(yield first, second) }
    else
      each { |*values| nil if result.__push(yield(*values)) }
    end
    result
  end
  alias collect map

  def flat_map
    return __enumerator(:flat_map) { __known_size } unless defined?(yield)

    result = []
    if __has_plain_each?
      each { |item| result.__push_flat(yield item) }
    else
      each { |*values| result.__push_flat(yield(*values)) }
    end
    result
  end
  alias collect_concat flat_map

  def filter_map
    return __enumerator(:filter_map) { __known_size } unless defined?(yield)

    result = []
    if __has_plain_each?
      each { |item| (mapped = yield item) && result.__push(mapped) }
    else
      each { |*values| (mapped = yield(*values)) && result.__push(mapped) }
    end
    result
  end

  def partition(&)
    return __enumerator(:partition) { __known_size } unless defined?(yield)
    return __with_values(:partition, &) if __wants_values?(&)

    accepted = []
    rejected = []
    __each_item { |item| (yield(item) ? accepted : rejected).__push(item) }
    [accepted, rejected]
  end

  def group_by(&)
    return __enumerator(:group_by) { __known_size } unless defined?(yield)
    return __with_values(:group_by, &) if __wants_values?(&)

    groups = {}
    __each_item do |item|
      key = yield item
      (group = groups.__lookup(key, nil)) ? group.__push(item) : groups.__store(key, [item])
    end
    groups
  end

  def tally(counts = {})
    counts = Hash.__implicit(counts)
    counts.__check_unfrozen
    __each_item do |item|
      count = (counts.__count_up(item) or next).__first
      raise TypeError, "wrong argument type #{count.__class} (expected Integer)" unless Integer === count

      counts.__store(item, count + 1)
    end
    counts
  end

  def zip(*others, &)
    arrays = others.__map { |other| Array.__try_convert(other) }
    unless arrays.__all?
      others.__each { |other| __check_zippable(other) }
      sources = others.__map { |other| other.to_enum(:each) }
    end
    rows = [] unless defined?(yield)
    spreads = others.__empty? || __lambda_spreads?(&)
    index = -1
    __each_item do |item|
      index += 1
      row = [item].__concat(sources ? __next_of_each(sources) : arrays.__map { |array| array.__at(index) })
      next rows.__push(row) if rows

      spreads ? yield(*row) : yield(row)
    end
    rows
  end

  def inject(total = (is_empty = true; nil), operator = (no_operator = true))
    if no_operator && defined?(yield)
      __each_item do |item|
        total = is_empty ? item : yield(total, item)
        is_empty = false
      end
      return total
    end
    raise ArgumentError, "wrong number of arguments (given 0, expected 1..2)" if is_empty

    __warn_if_verbose("given block not used") if defined?(yield)
    no_operator ? __fold_with(total, nil, true) : __fold_with(operator, total, false)
  end
  alias reduce inject

  def sum(total = 0) = __add_up(total) { |item| defined?(yield) ? yield(item) : item }

  primitive def fold_with(operator, total, is_empty)
    unless Symbol === operator
      name = String.try_convert(operator) or raise TypeError, "#{operator.inspect} is not a symbol nor a string"
      operator = name.to_sym
    end
    adds = operator == :+ && Integer.__has_builtin?(:+)
    multiplies = operator == :* && Integer.__has_builtin?(:*)
    __each_item do |item|
      total = if is_empty then item
              elsif adds then total + item
              elsif multiplies then total * item
              else __apply(total, operator, item)
              end
      is_empty = false
    end
    total
  end

  # Floats are added with Kahan and Babuska's compensation for what each addition rounds away.
  primitive def add_up(total)
    error = 0.0
    is_real = Integer === total || Float === total || Rational === total
    __each_element do |element|
      item = yield element
      if is_real && !(Integer === item || Float === item || Rational === item)
        total += error if Float === total
        is_real = false
      end
      next total += item unless is_real && (Float === item || Float === total)

      total = total.__to_f
      item = item.__to_f
      sum = total + item
      if total.__abs < Float::INFINITY && item.__abs < Float::INFINITY
        error += total.__abs >= item.__abs ? (total - sum) + item : (item - sum) + total
      end
      total = sum
    end
    is_real && Float === total ? total + error : total
  end

  primitive def check_zippable(other)
    raise TypeError, "wrong argument type #{other.class} (must respond to :each)" unless other.respond_to?(:each)
  end

  primitive def take_for_zip(other, count)
    __check_zippable(other)
    items = []
    other.each { |*values| break if items.__push(values.__size > 1 ? values : values[0]).__size == count } if count > 0
    items
  end

  # An enumerator that has ended is replaced by nil.
  primitive def next_of_each(sources)
    Array.new(sources.__size) do |index|
      sources[index]&.next
    rescue StopIteration
      sources[index] = nil
    end
  end
end
