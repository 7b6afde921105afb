# Copying from a stream, a path or any object that reads, to a stream, a path or any object that writes.
class IO
  class << self
    def copy_stream(source, target, length = nil, offset = nil)
      length &&= __as_long(length)
      offset &&= __as_long(offset)
      __as_endpoint(source, "rb") do |from|
        from.__for_reading if IO === from
        __as_endpoint(target, "wb") do |to, is_converted|
          to.__for_writing.__binmode if IO === to
          __copy(from, is_converted && !(IO === from) ? target : to, length, offset)
        end
      end
    end

    primitive

    # A wrapper, such as a gzip stream, may have `to_io`, but its own methods have to do the work.
    def as_endpoint(given, mode, &)
      return yield given unless IO === given || String === given || given.respond_to?(:to_path)
      return yield given if ARGF.class === given

      io = __try_io(given)
      io ? yield(io, true) : File.__allocate.__open_path(given, mode, nil).__closing(&)
    end

    def copy(source, target, length, offset)
      raise ArgumentError, "cannot specify src_offset for non-IO" if offset && !(IO === source)

      length = nil if length&.negative?
      direct = target.__for_writing.__flush if IO === source && IO === target
      copied = direct && !offset ? source.__copy_on_disk(direct, length) : 0
      buffer = "".b
      until length && copied >= length
        size = direct ? 65_536 : 16_384
        size = length - copied if length && length - copied < size
        break unless __read_chunk(source, size, offset && (offset + copied), buffer)

        copied += direct ? direct.__write_chunk(buffer) : __write_to_object(target, buffer)
      end
      copied
    end

    def write_to_object(target, bytes)
      size = bytes.bytesize
      count = target.write(bytes)
      Integer === count ? count : size
    end

    def read_chunk(source, size, offset, buffer)
      return source.__pread(size, offset, buffer) if offset
      return source.__readpartial(size, buffer) if IO === source

      source.__send__(source.respond_to?(:readpartial) ? :readpartial : :read, size, buffer)
    rescue EOFError
      nil
    end
  end

  primitive def write_chunk(bytes)
    count = __write(bytes)
    __flush
    count
  end
end
