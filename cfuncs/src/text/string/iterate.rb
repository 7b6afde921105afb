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
end
