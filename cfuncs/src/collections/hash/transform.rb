# Filtering, merging and mapping Hashes.
class Hash
  def select
    return __enumerator(:select) { __size } unless defined?(yield)

    result = __copy
    result.__retain { |key, value| yield key, value }
    result
  end
  alias filter select

  def reject
    return __enumerator(:reject) { __size } unless defined?(yield)

    result = __copy
    result.__retain { |key, value| yield(key, value) ? false : true }
    result
  end

  def select!
    return __enumerator(:select!) { __size } unless defined?(yield)

    __retain { |key, value| yield key, value }
  end
  alias filter! select!

  def reject!
    return __enumerator(:reject!) { __size } unless defined?(yield)

    __retain { |key, value| yield(key, value) ? false : true }
  end

  def keep_if
    return __enumerator(:keep_if) { __size } unless defined?(yield)

    __retain { |key, value| yield key, value }
    self
  end

  def delete_if
    return __enumerator(:delete_if) { __size } unless defined?(yield)

    __retain { |key, value| yield(key, value) ? false : true }
    self
  end

  def compact = {}.__replace(self).__delete_if { |_key, value| nil.equal?(value) }
  def compact! = __reject! { |_key, value| nil.equal?(value) }

  def merge(*others, &resolve) = __duplicate.__update(*others, &resolve)

  def update(*others)
    __check_unfrozen
    others.__each do |other|
      next __store_all(other) unless defined?(yield)

      other = Hash.__implicit(other)
      other.__each_position do |position|
        key = other.__key_at(position)
        value = other.__value_at(position)
        present = __lookup(key, ABSENT)
        __store(key, ABSENT.__equal?(present) ? value : yield(key, present, value))
      end
    end
    self
  end
  alias merge! update

  def transform_values
    return __enumerator(:transform_values) { __size } unless defined?(yield)

    __copy.__transform_values! { |value| yield value }
  end

  def transform_values!
    return __enumerator(:transform_values!) { __size } unless defined?(yield)

    __check_unfrozen
    __each_position { |position| __store_at(position, yield(__value_at(position))) }
  end

  def transform_keys(renames = (missing = true))
    return __enumerator(:transform_keys) { __size } if missing && !defined?(yield)

    renames = missing ? nil : Hash.__implicit(renames)
    result = {}
    __each_position do |position|
      key = __key_at(position)
      value = __value_at(position)
      renamed = renames ? renames.__lookup(key, ABSENT) : ABSENT
      renamed = defined?(yield) ? yield(key) : key if ABSENT.__equal?(renamed)
      result.__store(renamed, value)
    end
    result
  end

  def transform_keys!(renames = (missing = true))
    return __enumerator(:transform_keys!) { __size } if missing && !defined?(yield)

    renames = missing ? nil : Hash.__implicit(renames)
    __check_unfrozen
    new_keys = __empty_like
    __to_a.__each do |key, value|
      renamed = renames ? renames.__lookup(key, ABSENT) : ABSENT
      renamed = defined?(yield) ? yield(key) : key if ABSENT.__equal?(renamed)
      __remove(key, nil) unless new_keys.__key?(key)
      __store(renamed, value)
      new_keys.__store(renamed, true)
    end
    self
  end

  def to_h
    return Hash.__equal?(__class) ? self : {}.__replace(self) unless defined?(yield)

    result = {}
    __each_position { |position| result.__store_pair(yield(__key_at(position), __value_at(position))) }
    result
  end

  primitive def store_pair(item)
    pair = Array === item ? item : Array.__try_convert(item)
    raise TypeError, "wrong element type #{__describe_type(item)} (expected array)" unless pair
    raise ArgumentError, "element has wrong array length (expected 2, was #{pair.__size})" unless pair.__size == 2

    __store(pair.__at(0), pair.__at(1))
  end

  # Gives nil if nothing was dropped.
  primitive def retain
    __check_unfrozen
    size = __size
    __each_position { |position| __remove_at(position) unless yield __key_at(position), __value_at(position) }
    self unless size == __size
  end
end
