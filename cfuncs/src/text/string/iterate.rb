# Walking over a string's bytes, characters and lines.

class String
  def each_byte
    return __enumerator(:each_byte) { __bytesize } unless defined?(yield)
    index = 0
    while index < __bytesize
      yield __getbyte(index)
      index += 1
    end
    self
  end

  def bytes
    return __byte_array unless defined?(yield)
    __each_byte { |byte| yield byte }
  end

  def each_char
    return __enumerator(:each_char) { __size } unless defined?(yield)
    text = __snapshot
    offset = 0
    while offset < text.__bytesize
      char = text.__char_at(offset)
      offset += char.__bytesize
      yield char
    end
    self
  end

  def chars
    return __char_array unless defined?(yield)
    __each_char { |char| yield char }
  end

  def each_codepoint
    return __enumerator(:each_codepoint) { __size } unless defined?(yield)
    text = __snapshot
    offset = 0
    while offset < text.__bytesize
      yield text.__codepoint_at(offset)
      offset += text.__char_length_at(offset)
    end
    self
  end

  def codepoints
    return __each_codepoint { |code| yield code } if defined?(yield)
    codes = []
    __each_codepoint { |code| codes.__push(code) }
    codes
  end

  def each_grapheme_cluster
    return __enumerator(:each_grapheme_cluster) { __grapheme_array.__size } unless defined?(yield)
    __grapheme_array.__each { |cluster| yield cluster }
    self
  end

  def grapheme_clusters
    return __grapheme_array unless defined?(yield)
    __each_grapheme_cluster { |cluster| yield cluster }
  end

  def each_line(separator = $/, chomp: false)
    return __enumerator(:each_line, separator, chomp:) unless defined?(yield)
    if nil.__equal?(separator)
      yield self
      return self
    end
    separator = __line_separator(separator)
    text = __snapshot
    start = 0
    while start < text.__bytesize
      following = text.__next_line(start, separator)
      yield text.__line(start, following, separator, chomp)
      start = following
    end
    self
  end

  def lines(separator = $/, chomp: false)
    return __each_line(separator, chomp:) { |line| yield line } if defined?(yield)
    lines = []
    __each_line(separator, chomp:) { |line| lines.__push(line) }
    lines
  end

  def upto(last, exclusive = false)
    return __enumerator(:upto, last, exclusive) unless defined?(yield)
    last = String.__convert(last)
    encoding = __common_encoding(last)
    ascii = __ascii_only? && last.__ascii_only?
    if ascii && __bytesize == 1 && last.__bytesize == 1
      __ord.__upto(exclusive ? last.__ord - 1 : last.__ord) { |code| yield code.__chr.__force_encoding(encoding) }
    elsif ascii && __numeral? && last.__numeral?
      width = __bytesize
      __to_i.__upto(exclusive ? last.__to_i - 1 : last.__to_i) do |number|
        yield number.__to_s.__rjust(width, "0")
      end
    else
      __each_successor(last, exclusive) { |text| yield text }
    end
    self
  end

  primitive def numeral? = __match?(/\A[0-9]+\z/)

  primitive def each_successor(last, exclusive)
    order = self <=> last
    return if order > 0 || exclusive && order == 0
    beyond = last.succ
    current = __byteslice(0, __bytesize)
    until current.__eql?(beyond)
      is_last = !exclusive && current.__eql?(last)
      following = current.succ unless is_last
      yield current
      break if is_last
      current = String.__convert(following)
      break if exclusive && current.__eql?(last) || current.__bytesize > last.__bytesize || current.__empty?
    end
  end
end
