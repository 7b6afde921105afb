# Replacing, finding and splitting at the matches of a pattern.

class String
  def sub(pattern, replacement = (missing = true))
    return __replaced(replacement, pattern, false) || __copy unless missing
    __needs_replacement unless defined?(yield)

    # The block may change the receiver.
    text = __snapshot
    text.__replaced_by(pattern, false) { |matched| yield matched } || text.__copy
  end

  def sub!(pattern, replacement = (missing = true))
    __needs_replacement if missing && !defined?(yield)
    __writable
    result = missing ? __replaced_by(pattern, false) { |text| yield text } : __replaced(replacement, pattern, false)
    result && __replace(result)
  end

  def gsub(pattern, replacement = (missing = true))
    return __replaced(replacement, pattern, true) || __copy unless missing
    return __enumerator(:gsub, pattern) unless defined?(yield)

    __replaced_by(pattern, true) { |matched| yield matched } || __copy
  end

  def gsub!(pattern, replacement = (missing = true))
    __writable
    return __enumerator(:gsub!, pattern) if missing && !defined?(yield)

    result = missing ? __replaced_by(pattern, true) { |matched| yield matched } : __replaced(replacement, pattern, true)
    result && __replace(result)
  end

  def scan(pattern)
    return __scanned(pattern) unless defined?(yield)

    matches = __matches(pattern, true)
    while (found = __next_match(matches, true))
      yield found
      __after_match(matches)
    end
    __end_matches(matches)
    self
  end

  def split(separator = nil, limit = 0)
    if defined?(yield) && Regexp === separator
      index = -1
      causes = []
      __fields_and_matches(separator, limit, causes).__each do |field|
        __recall_match(causes, index += 1)
        yield field
      end
      __recall_match(causes, causes.__size)
      return self
    end
    fields = Regexp === separator ? __fields_between_matches(separator, limit) : __fields(separator, limit)
    return fields unless defined?(yield)

    fields.__each { |field| yield field }
    self
  end

  primitive def needs_replacement = Kernel.__raise(ArgumentError, "wrong number of arguments (given 1, expected 2)")

  primitive def replaced_by(pattern, all)
    matches = __matches(pattern, false)
    while (matched = __next_match(matches, false))
      __after_match(matches, yield(matched))
      break unless all
    end
    __end_matches(matches)
  end
end
