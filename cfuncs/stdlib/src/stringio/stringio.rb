# builtin: true

# A stream that reads and writes a String. Its position counts bytes.
# It is compiled like the core library, so that `$_` is its caller's.

class StringIO
  include Enumerable

  VERSION = "3.2.0"
  MAX_LENGTH = 2**63 - 1
  SEEK_SET, SEEK_CUR, SEEK_END = 0, 1, 2

  # What the copies of a stream share.
  State = Struct.new(:string, :position, :line_number, :encoding, :appends, :was_readable, :was_writable)
  private_constant :State

  def self.open(*args, **options)
    stream = new(*args, **options)
    return stream unless defined?(yield)
    begin
      yield stream
    ensure
      stream.__send__(:discard)
    end
  end

  def self.new(...)
    warn("#{self}::new() does not take block; use #{self}::open() instead", uplevel: 0) if defined?(yield)
    super
  end

  def initialize(string = String.new(encoding: Encoding.default_external), mode = nil, **options)
    raise ArgumentError, "mode specified twice" if mode && options[:mode]
    check_options(mode || options[:mode], options) unless options.empty?
    string = string_from(string)
    mode ||= options[:mode] || (string.frozen? ? "r" : "r+")
    @readable, @writable, appends, truncates = access_for(mode)
    raise Errno::EACCES if @writable && string.frozen? && !(Integer === mode && truncates && !@readable)
    string.clear if truncates
    letters, name = String === mode ? mode.split(":") : nil
    name ||= options[:external_encoding] || options[:encoding] || ("BINARY" if options[:binmode] || letters&.include?("b"))
    @state = State.new(string, 0, 0, name && Encoding.find(name.to_s.split(":").first), appends, @readable, @writable)
    self
  end

  def initialize_copy(other)
    other = other.to_strio if !(StringIO === other) && other.respond_to?(:to_strio)
    raise TypeError, "can't convert #{other.class} into StringIO" unless StringIO === other
    @state, @readable, @writable = other.state, !other.closed_read?, !other.closed_write?
    self
  end

  def reopen(*args)
    raise FrozenError.new("can't modify frozen #{self.class}: #{inspect}", receiver: self) if frozen?
    if args.empty?
      @readable = @writable = @state.was_readable = @state.was_writable = true
    else
      args.size == 1 && !(String === args[0]) ? initialize_copy(args[0]) : initialize(*args)
    end
    rewind
    self
  end

  def string = @state.string

  def string=(string)
    initialize(string)
  end

  def size = (string or raise IOError, "not opened").bytesize
  alias length size

  def pos = @state.position
  alias tell pos

  def pos=(position)
    position = integer_from(position)
    raise Errno::EINVAL if position < 0
    @state.position = position
  end

  def lineno = @state.line_number

  def lineno=(number)
    @state.line_number = integer_from(number)
  end

  def rewind = @state.position = @state.line_number = 0

  def seek(amount, whence = SEEK_SET)
    raise IOError, "closed stream" if closed?
    origin = { SEEK_SET => 0, SEEK_CUR => pos, SEEK_END => size }.fetch(whence) { raise Errno::EINVAL, "Invalid whence" }
    self.pos = origin + integer_from(amount)
    0
  end

  def eof?
    check_readable
    pos >= size
  end
  alias eof eof?

  def close
    @readable = @writable = false
    nil
  end

  def close_read
    raise IOError, "closing non-duplex IO for reading" unless @state.was_readable
    @readable = false
    nil
  end

  def close_write
    raise IOError, "closing non-duplex IO for writing" unless @state.was_writable
    @writable = false
    nil
  end

  def closed? = !@readable && !@writable
  def closed_read? = !@readable
  def closed_write? = !@writable

  def external_encoding = @state.encoding || string.encoding
  def internal_encoding = nil

  def set_encoding(encoding, _internal = nil, _options = nil)
    @state.encoding = Encoding.find(String === encoding ? encoding.split(":").first : encoding || Encoding.default_external)
    string.force_encoding(@state.encoding) if @writable && !string.frozen?
    self
  end

  def set_encoding_by_bom
    raise FrozenError.new("can't modify frozen #{self.class}: #{inspect}", receiver: self) if frozen?
    return unless @readable
    start = peek(4).b
    marks = %w[UTF-8 UTF-32LE UTF-32BE UTF-16LE UTF-16BE].map { "\uFEFF".encode(it) }
    mark = marks.find { start.start_with?(it.b) } or return
    @state.position += mark.bytesize
    @state.encoding = mark.encoding
  end

  def binmode = set_encoding(Encoding::BINARY)
  def flush = self
  def fsync = 0
  def sync = true
  def fileno = nil
  def pid = nil
  def tty? = false
  alias isatty tty?
  def fcntl(*) = raise(NotImplementedError, "fcntl is not implemented for StringIO")
  define_method(:inspect, Kernel.instance_method(:to_s))

  def sync=(_flag)
  end

  def write(*objects)
    objects.sum do |object|
      text = "#{object}"
      check_writable
      text = text.encode(external_encoding) unless keeps_bytes_of?(text)
      @state.position = size if @state.appends
      overwrite(pos, text) unless text.empty?
      @state.position += text.bytesize
      text.bytesize
    end
  end

  def syswrite(object) = write(object)
  def write_nonblock(object, exception: true) = write(object)

  def <<(object)
    write(object)
    self
  end

  def print(*objects)
    (objects.empty? ? [$_] : objects).each { write(it) }
    write($\) if $\
    nil
  end

  def printf(template, *values)
    write(format(template, *values))
    nil
  end

  def puts(*objects) = __put_lines(*objects)

  def putc(character)
    write(String === character ? character[0] : [integer_from(character)].pack("C"))
    character
  end

  def truncate(length)
    check_writable
    length = integer_from(length)
    raise Errno::EINVAL, "negative length" if length < 0
    length > size ? overwrite(length, "") : edit_bytes { it[length..] = "" }
    0
  end

  def read(length = nil, buffer = nil)
    check_readable
    buffer &&= string_from(buffer)
    length &&= integer_from(length)
    raise ArgumentError, "negative length #{length} given" if length&.negative?
    text = take(length || size)
    text.force_encoding(Encoding::BINARY) if length
    text = buffer.replace(length ? text.force_encoding(buffer.encoding) : text) if buffer
    text unless text.empty? && length&.positive?
  end

  def sysread(length = nil, buffer = nil) = read(length, buffer) || end_of_file
  alias readpartial sysread

  def read_nonblock(length, buffer = nil, exception: true) = read(length, buffer) || (end_of_file if exception)

  def pread(length, offset, buffer = nil)
    position = pos
    self.pos = offset
    sysread(length, buffer)
  ensure
    self.pos = position
  end

  def getbyte = eof? ? nil : take(1).getbyte(0)
  def getc = eof? ? nil : take(peek(8)[0].bytesize)
  def readbyte = getbyte || end_of_file
  def readchar = getc || end_of_file

  def ungetbyte(byte)
    check_readable
    return if byte.nil?
    raise IOError, "not modifiable string" if string.frozen?
    text = Integer === byte ? [byte].pack("C") : string_from(byte)
    edit_bytes { it[0, 0] = "\0" * (text.bytesize - pos) } if text.bytesize > pos
    overwrite(@state.position = [pos - text.bytesize, 0].max, text)
    nil
  end

  def ungetc(character) = ungetbyte(Integer === character ? character.chr(external_encoding) : character)

  def gets(*args, chomp: false, **)
    check_readable
    $_ = next_line(*line_arguments(args), chomp)
  end

  def readline(...) = gets(...) || end_of_file
  def readlines(...) = each_line(...).to_a

  def each_line(*args, chomp: false, **)
    return enum_for(:each_line, *args, chomp:) unless defined?(yield)
    check_readable
    separator, limit = line_arguments(args)
    raise ArgumentError, "invalid limit: 0 for each_line" if limit == 0
    while line = next_line(separator, limit, chomp)
      yield line
    end
    self
  end
  alias each each_line

  def each_byte
    return enum_for(:each_byte) unless defined?(yield)
    yield getbyte until eof?
    self
  end

  def each_char
    return enum_for(:each_char) unless defined?(yield)
    yield getc until eof?
    self
  end

  def each_codepoint = defined?(yield) ? each_char { yield it.ord } : enum_for(:each_codepoint)

  protected def state = @state

  private def discard = close || @state.string = nil

  private def check_options(mode, options)
    letters, encoding = String === mode ? mode.split(":") : [""]
    raise ArgumentError, "encoding specified twice" if encoding && options.values_at(:encoding, :external_encoding, :internal_encoding).any?
    { "b" => :binmode, "t" => :textmode }.each do |letter, option|
      next if options[option].nil? || !letters.match?(/[bt]/)
      raise ArgumentError, letters.include?(letter) ? "#{option} specified twice" : "both textmode and binmode specified"
    end
    raise ArgumentError, "both textmode and binmode specified" if options[:binmode] && options[:textmode]
  end

  private def check_readable = @readable || raise(IOError, "not opened for reading")
  private def check_writable = @writable && !string.frozen? || raise(IOError, "not opened for writing")
  private def end_of_file = raise(EOFError, "end of file reached")
  private def string_from(object) = String.try_convert(object) || refuse(object, String)
  private def integer_from(object) = Integer.try_convert(object) || refuse(object, Integer)
  private def refuse(object, wanted) = raise(TypeError, "no implicit conversion of #{object.nil? ? "nil" : object.class} into #{wanted}")

  # Whether it reads, writes, appends and truncates.
  private def access_for(mode)
    if Integer === mode
      return [mode & 3 != File::WRONLY, mode & 3 != File::RDONLY, mode.anybits?(File::APPEND), mode.anybits?(File::TRUNC)]
    end
    letters = string_from(mode).partition(":").first
    raise ArgumentError, "invalid access mode #{mode}" unless letters.match?(/\A[rwa][bt]?\+?[bt]?\z/)
    [letters.match?(/[r+]/), letters.match?(/[wa+]/), letters.start_with?("a"), letters.start_with?("w")]
  end

  private def keeps_bytes_of?(text)
    own = external_encoding
    own == text.encoding || text.encoding == Encoding::BINARY || own == Encoding::BINARY || own == Encoding::US_ASCII
  end

  private def edit_bytes
    encoding = string.encoding
    yield string.force_encoding(Encoding::BINARY)
  ensure
    string.force_encoding(encoding)
  end

  private def overwrite(position, text)
    string.append_as_bytes("\0" * (position - size)) if position > size
    position == size ? string.append_as_bytes(text) : edit_bytes { it[position, text.bytesize] = text.b }
  end

  private def peek(count) = (string.byteslice(pos, count) || +"").force_encoding(external_encoding)

  private def take(count) = peek(count).tap { @state.position += it.bytesize }

  private def line_arguments(args)
    raise ArgumentError, "wrong number of arguments (given #{args.size}, expected 0..2)" if args.size > 2
    separator, limit = args.empty? ? [$/] : args
    if args.size == 1 && separator
      separator, limit = (text = String.try_convert(separator)) ? [text] : [$/, separator]
    end
    limit &&= integer_from(limit)
    [separator && string_from(separator), (limit unless limit&.negative?)]
  end

  # How many bytes lie before `mark`. The window doubles, so that a short line does not cost a long scan.
  private def distance_to(mark)
    window = 128
    window *= 2 until (found = peek(window).b.index(mark)) || pos + window >= size
    found
  end

  private def skip_newlines = (@state.position += 1 while string.getbyte(pos) == 10)

  private def next_line(separator, limit, chomp)
    return take(0) if limit == 0
    skip_newlines if separator == ""
    return if pos >= size
    mark = separator == "" ? "\n\n" : separator
    length = mark && distance_to(mark.b)&.+(mark.bytesize) || size - pos
    if limit && limit < length
      length = (limit..[limit + 3, length].min).find { peek(it)[-1].valid_encoding? } || limit
    end
    line = take(length)
    line << take(1) while separator == "" && !limit && string.getbyte(pos) == 10
    @state.line_number += 1
    chomp && separator ? line.chomp(separator) : line
  end
end
