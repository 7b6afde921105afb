# Hash's iterators, and the lookups that may yield. A Hash refuses new keys while it is being walked.
class Hash
  include Enumerable

  def each
    return __enumerator(:each) { __size } unless defined?(yield)

    __each_position { |position| yield [__key_at(position), __value_at(position)] }
  end
  alias each_pair each

  def each_key
    return __enumerator(:each_key) { __size } unless defined?(yield)

    __each_position { |position| yield __key_at(position) }
  end

  def each_value
    return __enumerator(:each_value) { __size } unless defined?(yield)

    __each_position { |position| yield __value_at(position) }
  end

  def fetch(key, default = (no_default = true))
    return __lookup(key, default) unless no_default || defined?(yield)

    __warn_always("block supersedes default value argument") unless no_default
    value = __lookup(key, ABSENT)
    return value unless ABSENT.__equal?(value)

    defined?(yield) ? yield(key) : __key_not_found(key)
  end

  def fetch_values(*keys, &fallback) = keys.__map { |key| __fetch(key, &fallback) }

  def delete(key)
    return __remove(key, nil) unless defined?(yield)

    value = __remove(key, ABSENT)
    ABSENT.__equal?(value) ? yield(key) : value
  end

  def any?(pattern = (missing = true))
    return !__empty? if missing && !defined?(yield)

    __warn_always("given block not used") if !missing && defined?(yield)
    __each { |pair| return true if missing ? yield(pair) : pattern === pair }
    false
  end

  def to_hash = self
  def deconstruct_keys(_keys) = self
  def freeze = super

  def to_proc
    hash = self
    ->(key) { hash.__lookup_or_default(key) }
  end

  def flatten(depth = 1)
    depth = Integer.__word(depth)
    __to_a.__flatten(depth)
  end

  primitive def each_position
    __begin_iteration
    begin
      position = -1
      yield position while (position = __next_position(position + 1)) >= 0
    ensure
      __end_iteration
    end
    self
  end
end
