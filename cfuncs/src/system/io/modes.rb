# Opening streams: modes, options and encodings.
class IO
  include Enumerable

  class TimeoutError < IOError
  end

  class << self
    def for_fd(fd, mode = nil, **) = __allocate.__adopt(fd, mode, **)

    def open(*, **)
      io = new(*, **)
      return io unless defined?(yield)
      begin
        yield io
      ensure
        io.__close_after_block
      end
    end

    def sysopen(path, mode = nil, permissions = nil)
      __sys_open(path, __allocate.__parse_mode(mode, {}) || RDONLY, permissions || 0o666)
    end

    def try_convert(value) = __try_io(value)

    def pipe(external = nil, internal = nil, **options)
      pair = __sys_pipe.zip([RDONLY, WRONLY]).map do |fd, mode|
        __allocate.tap { it.__send__(:initialize, fd, mode) }.__stop_blocking
      end
      pair[1].sync = true
      pair.each { it.binmode } if options[:binmode]
      pair[0].__set_encoding(external, internal, **options) if external || !options[:binmode]
      pair[1].__use_encodings(nil, false) unless options[:binmode]
      return pair unless defined?(yield)
      begin
        yield pair
      ensure
        pair.each { it.close unless it.closed? }
      end
    end
  end

  def initialize(fd, mode = nil, **)
    __refuse_block if defined?(yield)
    __adopt(fd, mode, **)
  end

  def initialize_copy(source)
    source = __as_io(source).flush
    __attach(__duplicate(source.fileno), source.__reads?, source.__writes?)
    __set_writer(source.__writer&.dup)
    __imitate(source)
  end

  def reopen(target, mode = nil, **options)
    raise FrozenError.new("can't modify frozen #{self.class}: #{inspect}", receiver: self) if frozen?
    source = IO.try_convert(target) if mode.nil? && options.empty?
    return __take_over(source) if source
    unless mode || options[:mode]
      mode = __writes? ? (__reads? ? RDWR : WRONLY | CREAT | (@__appends ? 0 : TRUNC)) : RDONLY
      mode |= APPEND | CREAT if @__appends
    end
    File.open(File.path(target), mode, **options) do |file|
      was_sync = __initialized? && !closed? && sync
      __initialized? && !closed? ? __take_over(file) : __send__(:initialize_copy, file)
      self.sync = was_sync
    end
    self
  end

  def binmode
    __fileno
    __writer&.binmode
    @__binary, @__text, @__conversion = true, nil, nil
    __use_encodings(Encoding::BINARY, false)
  end

  def binmode? = __fileno && !!@__binary
  def external_encoding = @__external || (Encoding.default_external unless __writes?)
  def internal_encoding = @__internal

  def set_encoding(external, internal = nil, **options)
    __choose_conversion(options)
    return __use_encodings(__find_encoding(external), __find_internal(internal)) unless internal.nil?
    return __use_encodings(external, nil) if external.nil? || Encoding === external
    __use_named_encodings(__as_string(external))
  end

  def set_encoding_by_bom
    raise FrozenError.new("can't modify frozen #{self.class}: #{inspect}", receiver: self) if frozen?
    raise ArgumentError, "ASCII incompatible encoding needs binmode" unless binmode?
    raise ArgumentError, "encoding conversion is set" if @__internal
    raise ArgumentError, "encoding is set to #{@__external} already" if @__external && @__external != Encoding::BINARY
    found = __take_bom
    __use_encodings(found, false) if found
    found
  end

  primitive

  def refuse_block = warn("#{self.class}::new() does not take block; use #{self.class}::open() instead", uplevel: 0)

  def adopt(fd, mode, **options)
    fd = __as_descriptor(fd)
    flags = __parse_mode(mode, options)
    actual = __sys_fcntl(fd, 3, 0)
    raise Errno::EINVAL if flags && actual & 3 != RDWR && actual & 3 != flags & 3
    __start(fd, flags || actual, options)
    self.autoclose = false unless options.fetch(:autoclose, true)
    self.sync = true if fd == 2
    __set_path(__as_string(options[:path]).dup) if options[:path]
    self
  end

  def start(fd, flags, options)
    __attach(fd, flags & 3 != WRONLY, flags & 3 != RDONLY)
    @__appends = flags & APPEND != 0
    external, internal, names = options[:external_encoding], options[:internal_encoding], options[:encoding]
    if external || options.key?(:internal_encoding)
      used = external ? "external_encoding" : "internal_encoding"
      warn("Ignoring encoding parameter '#{names}': #{used} is used", uplevel: 0) if names
      internal = __find_internal(internal) if options.key?(:internal_encoding)
      __use_encodings(external && __find_encoding(external), internal)
    elsif (names ||= @__encoding_names)
      Encoding === names ? __use_encodings(names, nil) : __use_named_encodings(__as_string(names), true)
    else
      __use_encodings(@__binary && Encoding::BINARY, nil)
    end
  end

  # Gives the flags for open(2), or nil if no mode is given, and notes the rest of what the mode says.
  def parse_mode(mode, options)
    unless options[:mode].nil?
      raise ArgumentError, "mode specified twice" unless mode.nil?
      mode = options[:mode]
    end
    @__binary = @__text = @__encoding_names = nil
    flags = Integer.try_convert(mode) || __parse_mode_string(__as_string(mode)) unless mode.nil?
    return flags if options.empty?
    flags = (flags || RDONLY) | __as_int(options[:flags]) if options[:flags]
    { textmode: [@__text, @__binary], binmode: [@__binary, @__text] }.each do |name, (same, other)|
      next if options[name].nil?
      raise ArgumentError, "#{name} specified twice" if same
      raise ArgumentError, "both textmode and binmode specified" if other
    end
    @__binary ||= options[:binmode]
    @__text ||= options[:textmode]
    raise ArgumentError, "both textmode and binmode specified" if @__binary && @__text
    if @__encoding_names && (options[:encoding] || options[:external_encoding] || options.key?(:internal_encoding))
      raise ArgumentError, "encoding specified twice"
    end
    __choose_conversion(options)
    flags
  end

  def parse_mode_string(mode)
    letters, @__encoding_names = mode.split(":", 2)
    first, *rest = letters&.chars
    flags = first == "r" ? RDONLY : first == "w" ? WRONLY | CREAT | TRUNC : (WRONLY | CREAT | APPEND if first == "a")
    rest.each do |letter|
      case flags && letter
      when "+" then flags = flags & ~3 | RDWR
      when "b" then @__binary = true
      when "t" then @__text = true
      when "x" then flags = (flags | EXCL if first == "w")
      else flags = nil
      end
    end
    raise ArgumentError, "invalid access mode #{mode}" if !flags || @__binary && @__text
    flags
  end

  def choose_conversion(options)
    chosen = options.slice(:invalid, :undef, :replace, :fallback, :xml,
                           :newline, :crlf_newline, :cr_newline, :universal_newline)
    return @__conversion = nil if chosen.empty?
    "".encode(Encoding::UTF_16LE, **chosen)
    if @__binary && chosen.any? { |name, on| on && name.end_with?("newline") }
      raise ArgumentError, "newline decorator with binary mode"
    end
    @__text = true if chosen.delete(:universal_newline) || chosen[:newline] == :universal && chosen.delete(:newline)
    @__conversion = chosen
  end

  def find_encoding(name) = Encoding === name ? name : Encoding.find(__as_string(name))

  # False stands for no conversion, whatever the default is.
  def find_internal(name)
    name = __as_string(name) unless name.nil? || Encoding === name
    !name.nil? && name != "-" && __find_encoding(name)
  end

  def use_named_encodings(names, reads_bom = false)
    raise ArgumentError, "invalid encoding name (non ASCII)" unless names.encoding.ascii_compatible?
    external, internal = names.split(":", 2)
    has_bom = external && external[0, 4].casecmp?("bom|")
    external, internal = [has_bom ? external[4..] : external, internal].map do |name|
      name && __find_internal(name)
    rescue ArgumentError
      warn("Unsupported encoding #{name} ignored", uplevel: 0)
    end
    __use_encodings(has_bom && reads_bom && __take_bom || external, internal)
  end

  def use_encodings(external, internal)
    actual = external || Encoding.default_external
    internal = actual == Encoding::BINARY ? nil : internal.nil? ? Encoding.default_internal : internal
    if !actual.ascii_compatible? && __reads? && !@__binary && !internal
      raise ArgumentError, "ASCII incompatible encoding needs binmode"
    end
    @__external, @__internal = (actual if external || internal), (internal if internal && internal != actual)
    __apply_encodings
  end

  def apply_encodings
    encodes = @__conversion || @__external && @__external != Encoding::BINARY
    __set_conversions(@__external&.name, @__internal || @__text, encodes)
    self
  end

  def decode(text)
    text = text.encode(@__internal, **@__conversion&.except(:newline, :crlf_newline, :cr_newline, :xml)) if @__internal
    @__text ? text.encode(universal_newline: true) : text
  end

  def encode(text)
    target = @__external == Encoding::BINARY ? text.encoding : @__external || text.encoding
    text.encoding == target && !@__conversion ? text : text.encode(target, **@__conversion)
  end

  def take_bom
    return unless __reads?
    start = __read(4) or return
    mark, name = [["\xFF\xFE\0\0", "UTF-32LE"], ["\0\0\xFE\xFF", "UTF-32BE"], ["\xEF\xBB\xBF", "UTF-8"],
                  ["\xFF\xFE", "UTF-16LE"], ["\xFE\xFF", "UTF-16BE"]].find { |mark, _| start.start_with?(mark.b) }
    __put_back(start.byteslice((mark&.bytesize || 0)..))
    Encoding.find(name) if name
  end

  def settings = [@__external, @__internal, @__conversion, @__binary, @__text, @__appends, @__pid]

  def imitate(source)
    @__external, @__internal, @__conversion, @__binary, @__text, @__appends, @__pid = source.__settings
    __set_path(source.__path)
    self.sync = source.sync
    self.lineno = source.lineno if __reads?
    __apply_encodings
  end

  def take_over(source)
    fd = __flush.__fileno
    __sys_dup2(source.__flush.__fileno, fd) unless fd == source.__fileno
    __attach(fd, source.__reads?, source.__writes?)
    self.close_on_exec = true if fd > 2
    __imitate(source)
  end

  def duplicate(fd) = __sys_fcntl(fd, 0, 3).tap { __sys_fcntl(it, 2, 1) }

  def stop_blocking
    __sys_fcntl(__fileno, 4, __sys_fcntl(__fileno, 3, 0) | NONBLOCK)
    self
  end

  def close_after_block
    close unless closed?
  rescue IOError => error
    raise unless error.message == "closed stream"
  end
end
