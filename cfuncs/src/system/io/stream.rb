# Iterating over, positioning, waiting on and closing a stream.
class IO
  def each_line(*args, chomp: false, **)
    return __enumerator(:each_line, *args, chomp:) unless defined?(yield)
    separator, limit = __line_arguments(*args)
    raise ArgumentError, "invalid limit: 0 for each_line" if limit == 0
    while (line = __next_line(separator, limit, chomp))
      yield line
    end
    self
  end
  alias each each_line

  def each_byte
    return __enumerator(:each_byte) unless defined?(yield)
    while (byte = __getbyte)
      yield byte
    end
    self
  end

  def each_char
    return __enumerator(:each_char) unless defined?(yield)
    while (character = __getc)
      yield character
    end
    self
  end

  def each_codepoint = defined?(yield) ? __each_char { yield it.ord } : __enumerator(:each_codepoint)

  def putc(character)
    write(String === character ? character[0, 1] : (__as_long(character) & 255).chr)
    character
  end

  def pread(count, offset, buffer = nil)
    count = __as_long(count)
    offset = __as_long(offset)
    buffer &&= __as_string(buffer)
    raise ArgumentError, "negative string size (or size too big)" if count < 0
    return buffer || "".b if count == 0

    scheduler = __for_reading && __scheduler_with(:io_pread)
    bytes = scheduler ? __read_through(scheduler, count, offset) : __read_at(count, offset)
    __fail_with(bytes, "rb_io_pread") if Integer === bytes
    raise EOFError, "end of file reached" if bytes.empty?

    buffer ? buffer.replace(bytes.force_encoding(buffer.encoding)) : bytes
  end

  def pwrite(text, offset)
    text = text.to_s unless String === text
    offset = __as_long(offset)
    io = __for_writing.__flush
    scheduler = __scheduler_with(:io_pwrite)
    count = scheduler ? io.__write_through(scheduler, text, offset) : io.__write_raw(text, offset)
    count < 0 ? __fail_with(count, "rb_io_pwrite") : count
  end

  def close
    return if __closed?
    __writer&.__release
    __release
    nil
  ensure
    pid = __swap_pid(nil)
    Process.__reap(pid) if pid
  end

  def close_read
    return if __closed?
    if (writer = __writer) && !writer.closed?
      __release
      __set_writer(nil)
      __take_descriptor(writer)
      return
    end
    raise IOError, "closing non-duplex IO for reading" if __writes? && !__pid
    __close unless __writes?
  end

  def close_write
    return if __closed?
    if (writer = __writer)
      __set_writer(nil)
      return writer.close
    end
    raise IOError, "closing non-duplex IO for writing" if __reads? && !__pid
    __close unless __reads?
  end

  def to_io = self
  def stat = File::Stat.__of(self, true, "rb_io_stat")
  def fsync = __sys_fsync(__flush.__fileno)
  alias fdatasync fsync
  def tty? = __sys_isatty(__fileno) == 1
  alias isatty tty?
  def fcntl(command, argument = 0) = __sys_fcntl(__fileno, command, argument)
  def ioctl(command, argument = 0) = __sys_ioctl(__fileno, command, argument)
  def close_on_exec? = __fcntl(1) & 1 == 1

  def close_on_exec=(closes)
    __writer&.close_on_exec = closes
    __fcntl(2, closes ? 1 : 0)
    nil
  end

  def advise(advice, offset = 0, length = 0)
    raise TypeError, "wrong argument type #{advice.class} (expected Symbol)" unless Symbol === advice

    offset, length = [offset, length].map { it.nil? ? 0 : __as_long(it) }
    io = __writer || self
    io.__fileno
    # In the order of their numbers.
    number = %i[normal random sequential willneed dontneed noreuse].index(advice)
    number ? io.__give_advice(offset, length, number) : raise(NotImplementedError, "Unsupported advice: #{advice.inspect}")
  end

  def inspect
    return to_s unless __initialized?
    name = __path || ("fd #{__fileno}" unless __closed?)
    "#<#{self.class}:#{[name, ("(closed)" if __closed?)].compact.join(" ")}>"
  end

  def wait_readable(timeout = nil) = (self if __check_readable && __ready(READABLE, timeout))
  def wait_writable(timeout = nil) = (self if __for_writing.__ready(WRITABLE, timeout))
  def wait_priority(timeout = nil) = (self if __check_readable && __ready(PRIORITY, timeout))

  def wait(*args)
    modes, timeouts = args.partition { Symbol === it }
    if args.size == 2 && modes.empty?
      raise ArgumentError, "Events must be positive integer!" if (events = __as_int(args[0])) <= 0
      return __ready(events, args[1])
    end
    raise ArgumentError, "timeout given more than once" if timeouts.size > 1
    events = modes.inject(0) do |all, mode|
      all | case mode
            when :r, :read, :readable then READABLE
            when :w, :write, :writable then WRITABLE
            when :rw, :read_write, :readable_writable then READABLE | WRITABLE
            else raise ArgumentError, "unsupported mode: #{mode}"
            end
    end
    self if __ready(events == 0 ? READABLE : events, timeouts[0])
  end
end
