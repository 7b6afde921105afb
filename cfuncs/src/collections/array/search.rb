# Finding and counting an Array's elements.
class Array
  def fetch(index, default = (no_default = true))
    __warn_always("block supersedes default value argument") if !no_default && defined?(yield)
    position = Integer === index && index.__abs <= __size ? index : Integer.__word(index)
    return __at(position) if position < __size && position >= -__size
    return yield index if defined?(yield)
    return default unless no_default

    raise IndexError, "index #{position} outside of array bounds: #{-__size}...#{__size}"
  end

  def fetch_values(*indices, &fallback) = indices.__map { |index| __fetch(index, &fallback) }

  def index(wanted = (missing = true))
    unless missing
      __warn_always("given block not used") if defined?(yield)
      return __index_of(wanted)
    end
    return __enumerator(:index) unless defined?(yield)

    index = 0
    while index < __size
      return index if yield __at(index)

      index += 1
    end
  end
  alias find_index index

  def rindex(wanted = (missing = true))
    return __enumerator(:rindex) if missing && !defined?(yield)

    __warn_always("given block not used") if !missing && defined?(yield)
    index = __size
    while index > 0
      index -= 1
      return index if missing ? yield(__at(index)) : __same?(__at(index), wanted)

      index = __size if index > __size
    end
  end

  def find(fallback = nil)
    return __enumerator(:find, *([fallback] if fallback)) unless defined?(yield)

    index = 0
    while index < __size
      item = __at(index)
      return item if yield item

      index += 1
    end
    fallback&.call
  end
  alias detect find

  def rfind(fallback = nil)
    return __enumerator(:rfind, *([fallback] if fallback)) unless defined?(yield)

    index = __size
    while index > 0
      item = __at(index -= 1)
      return item if yield item

      index = __size if index > __size
    end
    fallback&.call
  end

  def count(wanted = (missing = true))
    return __size if missing && !defined?(yield)

    __warn_always("given block not used") if !missing && defined?(yield)
    count = index = 0
    while index < __size
      count += 1 if missing ? yield(__at(index)) : __same?(__at(index), wanted)
      index += 1
    end
    count
  end

  def any?(pattern = (missing = true))
    __warn_always("given block not used") if !missing && defined?(yield)
    index = 0
    while index < __size
      item = __at(index)
      return true if missing ? (defined?(yield) ? yield(item) : item) : pattern === item

      index += 1
    end
    false
  end

  def all?(pattern = (missing = true))
    __warn_always("given block not used") if !missing && defined?(yield)
    index = 0
    while index < __size
      item = __at(index)
      return false unless missing ? (defined?(yield) ? yield(item) : item) : pattern === item

      index += 1
    end
    true
  end

  def none?(pattern = (missing = true))
    __warn_always("given block not used") if !missing && defined?(yield)
    index = 0
    while index < __size
      item = __at(index)
      return false if missing ? (defined?(yield) ? yield(item) : item) : pattern === item

      index += 1
    end
    true
  end

  def one?(pattern = (missing = true))
    __warn_always("given block not used") if !missing && defined?(yield)
    count = index = 0
    while index < __size && count < 2
      item = __at(index)
      count += 1 if missing ? (defined?(yield) ? yield(item) : item) : pattern === item
      index += 1
    end
    count == 1
  end

  def bsearch
    return __enumerator(:bsearch) unless defined?(yield)

    index = __bisect(0, __size) { |middle| yield __at(middle) }
    index && __at(index)
  end

  def bsearch_index
    return __enumerator(:bsearch_index) unless defined?(yield)

    __bisect(0, __size) { |middle| yield __at(middle) }
  end
end
