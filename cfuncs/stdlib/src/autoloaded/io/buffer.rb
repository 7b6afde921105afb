# builtin: true

# A fixed span of bytes, with typed access. It is loaded on first use.
#
# The bytes are in a binary String or, where they are shared with other processes, read from and written to a file.
# Unlike in CRuby, a String that a buffer is made for is not locked meanwhile.
class IO::Buffer
  include Comparable

  class LockedError < RuntimeError; end
  class AllocationError < RuntimeError; end
  class AccessError < RuntimeError; end
  class InvalidatedError < RuntimeError; end
  class MaskError < ArgumentError; end

  PAGE_SIZE = 4096
  DEFAULT_SIZE = 16 * PAGE_SIZE
  EXTERNAL, INTERNAL, MAPPED, SHARED, LOCKED, PRIVATE, READONLY = 1, 2, 4, 8, 32, 64, 128
  LITTLE_ENDIAN, BIG_ENDIAN = 4, 8
  NETWORK_ENDIAN = BIG_ENDIAN
  HOST_ENDIAN = [1].pack("S") == [1].pack("S<") ? LITTLE_ENDIAN : BIG_ENDIAN

  DIRECTIVES = {
    U8: "C", S8: "c", u16: "S<", U16: "S>", s16: "s<", S16: "s>", u32: "L<", U32: "L>", s32: "l<", S32: "l>",
    u64: "Q<", U64: "Q>", s64: "q<", S64: "q>", f32: "e", F32: "g", f64: "E", F64: "G"
  }.freeze

  InString = Struct.new(:string) do
    def read(offset, length) = string.byteslice(offset, length).b

    def write(offset, bytes)
      raise AccessError, "Buffer is not writable!" if string.frozen?

      encoding = string.encoding
      string.force_encoding(Encoding::BINARY).bytesplice(offset, bytes.bytesize, bytes.b).force_encoding(encoding)
    end
  end

  InFile = Struct.new(:file, :start) do
    def read(offset, length) = file.pread(length, start + offset)
    def write(offset, bytes) = file.pwrite(bytes, start + offset)
  end

  module Checks
    private

    def natural(number, name)
      raise TypeError, "not an Integer" unless Integer === number
      number < 0 ? raise(ArgumentError, "#{name} can't be negative!") : number
    end

    def integer(given)
      Integer.try_convert(given) or raise TypeError, "no implicit conversion of #{given.class} into Integer"
    end
  end
  private_constant :DIRECTIVES, :InString, :InFile, :Checks
  include Checks
  extend Checks

  class << self
    def size_of(type) = Array === type ? type.sum { size_of(it) } : [0].pack(directive(type)).bytesize

    def for(string)
      string = __as_string(string)
      source = block_given? ? string : string.dup.freeze
      buffer = over(InString.new(source), source.bytesize, EXTERNAL | (source.frozen? ? READONLY : 0))
      return buffer unless block_given?
      begin
        yield buffer
      ensure
        buffer.free
      end
    end

    def string(size, &fill)
      raise TypeError, "not an Integer" unless Integer === size
      raise ArgumentError, "negative string size (or size too big)" if size < 0
      bytes = "\0".b * size
      fill ? self.for(bytes, &fill) : raise(LocalJumpError, "no block given")
      bytes
    end

    def map(file, size = nil, offset = 0, flags = 0)
      raise TypeError, "wrong argument type #{file.class} (expected File)" unless file.respond_to?(:to_io)
      raise ArgumentError, "Invalid negative or zero file size!" if file.size == 0
      raise ArgumentError, "Size can't be zero!" if size && natural(size, "Size") == 0
      raise ArgumentError, "Size can't be larger than file size!" if size && size > file.size
      offset = natural(integer(offset), "Offset")
      raise ArgumentError, "Offset too large!" if offset + (size || 0) > file.size
      size, flags = size || file.size - offset, MAPPED | flags & (READONLY | PRIVATE)
      return over(InString.new(file.pread(size, offset)), size, flags) if flags.anybits?(PRIVATE)
      raise Errno::EACCES, "mmap" if flags.nobits?(READONLY) && file.fcntl(3) & 3 != File::RDWR
      over(InFile.new(file.dup, offset), size, flags | EXTERNAL | SHARED)
    end

    private

    def over(*) = allocate.__send__(:hold, *)
    def directive(type) = DIRECTIVES.fetch(type) { raise ArgumentError, "Invalid type name!" }
  end

  attr_reader :size

  def initialize(size = DEFAULT_SIZE, flags = nil)
    natural(size, "Size")
    flags = flags.nil? ? (size < PAGE_SIZE ? INTERNAL : MAPPED) : natural(flags, "Flags")
    return hold(nil, 0, 0) if size == 0
    raise AllocationError, "Could not allocate buffer!" if flags.nobits?(INTERNAL | MAPPED)
    return hold(InString.new("\0".b * size), size, flags) if flags.nobits?(SHARED)
    require "tmpdir"
    hold(InFile.new(Dir.mktmpdir { File.new("#{it}/shared", "w+") }.tap { it.truncate(size) }, 0), size, flags)
  end

  def initialize_copy(source) = initialize(source.size).set_string(source.get_string)

  { external?: EXTERNAL, internal?: INTERNAL, mapped?: MAPPED, shared?: SHARED, locked?: LOCKED, private?: PRIVATE,
    readonly?: READONLY }.each { |name, flag| define_method(name) { @flags.anybits?(flag) } }

  def null? = @storage.nil?
  def empty? = @size == 0
  def valid? = @parent.nil? || @parent.covers?(@storage, @start + @size)
  def <=>(other) = size == other.size ? get_string <=> other.get_string : size <=> other.size

  def to_s
    flags = %w[EXTERNAL INTERNAL MAPPED SHARED LOCKED READONLY PRIVATE].select { __send__("#{it.downcase}?") }
    states = [("NULL" if null?), *flags, ("SLICE" if @parent), ("INVALID" unless valid?)].compact
    format("#<%s 0x%016x+%d %s>", self.class, null? ? 0 : @storage.object_id + @start, @size, states.join(" "))
  end
  alias inspect to_s

  def locked
    raise LockedError, "Buffer already locked!" if locked?
    begin
      @flags |= LOCKED
      yield self
    ensure
      @flags &= ~LOCKED
    end
  end

  def free = locked? ? raise(LockedError, "Buffer is locked!") : hold(nil, 0, 0)

  def transfer
    raise LockedError, "Cannot transfer ownership of locked buffer!" if locked?
    self.class.allocate.hold(@storage, @size, @flags, @start, @parent).tap { free }
  end

  def resize(size)
    natural(size, "Size")
    raise LockedError, "Cannot resize locked buffer!" if locked?
    return initialize(size) if null?
    raise AccessError, "Cannot resize external buffer!" if external? || shared?
    raise Errno::EINVAL, "mremap" if size == 0 && mapped?
    size == 0 ? free : hold(InString.new(get_string.ljust(size, "\0").byteslice(0, size)), size, @flags)
  end

  def slice(offset = 0, length = nil)
    length = span(offset, length)
    # A slice of a String's buffer lives as long as the String.
    parent = @parent || (self unless external? && !mapped?)
    self.class.allocate.hold(@storage, length, @flags & READONLY, @start + offset, parent)
  end

  def get_string(offset = 0, length = nil, encoding = nil)
    length = span(offset, length)
    (length == 0 ? "".b : @storage.read(@start + offset, length)).force_encoding(encoding || Encoding::BINARY)
  end

  def set_string(string, offset = 0, length = nil, source_offset = 0)
    raise AccessError, "Buffer is not writable!" if readonly? || frozen?
    bytes = string.byteslice(source_offset, length || string.bytesize)
    raise ArgumentError, "The given source offset is bigger than the buffer size!" unless bytes
    @storage.write(@start + offset, bytes) if span(offset, bytes.bytesize) > 0
    bytes.bytesize
  end

  def copy(source, *) = set_string(source.get_string, *)
  def clear(value = 0, offset = 0, length = nil) = set_string(value.chr * span(offset, length), offset) && self
  def get_value(type, offset) = get_string(offset, IO::Buffer.size_of(type)).unpack1(DIRECTIVES[type])
  def get_values(types, offset) = get_string(offset, IO::Buffer.size_of(types)).unpack(template(types))
  def set_value(type, offset, value) = set_values([type], offset, [value])
  def set_values(types, offset, values) = offset + set_string(values.pack(template(types)), offset)
  def values(...) = each(...).map { |_, value| value }

  def each(type, offset = 0, count = nil)
    return to_enum(:each, type, offset, count) unless block_given?
    width = IO::Buffer.size_of(type)
    offset.step(by: width).take(count || (size - offset) / width).each { yield it, get_value(type, it) }
    self
  end

  def each_byte(offset = 0, count = nil, &block)
    block ? get_string(offset, count).each_byte(&block) && self : to_enum(:each_byte, offset, count)
  end

  def hexdump(offset = 0, length = nil, width = 16)
    raise ArgumentError, "Width must be at least 1!" if natural(width, "Width") < 1
    return if null?
    length = [natural(length || @size, "Length"), @size - natural(offset, "Offset")].min
    rows = (length > 0 ? get_string(offset, length) : "").bytes.each_slice(width).with_index.map do |bytes, row|
      digits = bytes.map { format(" %02x", it) }.join.ljust(3 * width)
      format("0x%08x %s %s", offset + row * width, digits, bytes.map { it.between?(32, 126) ? it.chr : "." }.join)
    end
    rows.join("\n")
  end

  # These four move at least `length` bytes, or up to the end of the input, and give a failure as a negative errno.
  def read(io, length = nil, offset = 0) = fill(io, :io_read, nil, length, offset)
  def pread(io, from, length = nil, offset = 0) = fill(io, :io_pread, from, length, offset)
  def write(io, length = nil, offset = 0) = drain(io, :io_write, nil, length, offset)
  def pwrite(io, from, length = nil, offset = 0) = drain(io, :io_pwrite, from, length, offset)

  def and!(mask) = combine(mask, :&)
  def or!(mask) = combine(mask, :|)
  def xor!(mask) = combine(mask, :^)
  def not! = xor!(IO::Buffer.for("\xFF"))
  def &(mask) = dup.and!(mask)
  def |(mask) = dup.or!(mask)
  def ^(mask) = dup.xor!(mask)
  def ~ = dup.not!

  protected

  def covers?(storage, limit) = @storage.equal?(storage) && limit <= @size

  def hold(storage, size, flags, start = 0, parent = nil)
    @storage, @size, @flags, @start, @parent = storage, size, flags, start, parent
    self
  end

  private

  def fill(io, hook, from, length, offset)
    raise AccessError, "Buffer is not writable!" if readonly? || frozen?

    transfer_with(io, hook, from, length, offset) do |stream, done|
      bytes = stream.__read_raw(@size - offset - done, from && from + done)
      Integer === bytes ? bytes : set_string(bytes, offset + done)
    end
  end

  def drain(io, hook, from, length, offset)
    transfer_with(io, hook, from, length, offset) do |stream, done|
      stream.__write_raw(get_string(offset + done), from && from + done)
    end
  end

  def transfer_with(io, hook, from, length, offset)
    stream, length, done = __as_io(io), span(offset, length), 0
    scheduler = __scheduler_with(hook)
    return scheduler.__send__(hook, stream, self, *from, length, offset) if scheduler

    while (moved = yield(stream, done)) > 0
      done += moved
      break if done >= length
    end
    moved < 0 ? moved : done
  end

  def template(types) = types.map { IO::Buffer.__send__(:directive, it) }.join

  def span(offset, length)
    raise InvalidatedError, "Buffer has been invalidated!" unless valid?
    raise ArgumentError, "The given offset is bigger than the buffer size!" if natural(offset, "Offset") > @size
    length = natural(length || @size - offset, "Length")
    offset + length > @size ? raise(ArgumentError, "Specified offset+length is bigger than the buffer size!") : length
  end

  def combine(mask, operator)
    unless IO::Buffer === mask
      raise TypeError, "wrong argument type #{mask.nil? ? "nil" : mask.class} (expected IO::Buffer)"
    end
    raise MaskError, "Zero-length mask given!" if mask.empty?
    bits = mask.get_string.bytes
    set_string(get_string.bytes.each_with_index.map { |byte, at| byte.send(operator, bits[at % bits.size]) }.pack("C*"))
    self
  end
end
