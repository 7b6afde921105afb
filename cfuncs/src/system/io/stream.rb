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

  def readlines(*args, chomp: false, **)
    separator, limit = __line_arguments(*args)
    raise ArgumentError, "invalid limit: 0 for readlines" if limit == 0
    lines = []
    while (line = __next_line(separator, limit, chomp))
      lines << line
    end
    lines
  end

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
  def ungetbyte(byte) = __put_back(byte.nil? ? "" : Integer === byte ? (byte & 255).chr : byte)
  def ungetc(text) = __put_back(Integer === text ? text.chr(external_encoding || Encoding.default_external) : text)

  def putc(character)
    write(String === character ? character[0, 1] : (__as_long(character) & 255).chr)
    character
  end

  def sysread(count, buffer = nil)
    raise ArgumentError, "negative length" if (count = __as_long(count)) < 0
    return buffer ? __as_string(buffer) : "".b if count == 0
    raise IOError, "sysread for buffered IO" if __reads_by_line?
    __readpartial(count, buffer)
  end

  def syswrite(text)
    io = __for_writing
    text = "#{text}"
    warn("syswrite for buffered IO", uplevel: 0) if io.__unwritten?
    io.wait_writable until (count = io.__write_at_once(text))
    count
  end

  def pread(count, offset, buffer = nil)
    count, offset, buffer = __as_long(count), __as_long(offset), buffer && __as_string(buffer)
    raise ArgumentError, "negative string size (or size too big)" if count < 0
    return buffer || "".b if count == 0
    bytes = __read_at(count, offset)
    raise EOFError, "end of file reached" if bytes.empty?
    buffer ? buffer.replace(bytes.force_encoding(buffer.encoding)) : bytes
  end

  def pwrite(text, offset)
    text, offset = String === text ? text : text.to_s, __as_long(offset)
    __for_writing.__flush.__write_at_once(text, offset)
  end

  def read_nonblock(count, buffer = nil, exception: true)
    __as_flag(exception, "exception")
    case found = __stop_blocking.__read_at_once(count, buffer)
    when nil then raise EOFError, "end of file reached" if exception
    when false then exception ? raise(EAGAINWaitReadable, "read would block") : :wait_readable
    else found
    end
  end

  def write_nonblock(text, exception: true)
    __as_flag(exception, "exception")
    __for_writing.__flush.__stop_blocking.__write_at_once("#{text}") or
      exception ? raise(EAGAINWaitWritable, "write would block") : :wait_writable
  end

  def seek(offset, whence = SEEK_SET) = __move_to(offset, __whence(whence)) && 0

  def pos=(offset)
    __move_to(offset, SEEK_SET)
  end

  def sysseek(offset, whence = SEEK_SET)
    raise IOError, "sysseek for buffered IO" if __fileno && __reads_by_line?
    warn("sysseek for buffered IO", uplevel: 0) if __unwritten?
    __move_to(offset, __whence(whence))
  end

  def close
    return if __closed?
    __writer&.__release
    __release
    nil
  ensure
    pid, @__pid = @__pid, nil unless frozen?
    Process.__reap(pid) if pid
  end

  def close_read
    return if __closed?
    if (writer = __writer) && !writer.closed?
      __release
      __set_writer(nil)
      __attach(writer.flush.fileno, false, true).sync = true
      writer.autoclose = false
      return writer.close
    end
    raise IOError, "closing non-duplex IO for reading" if __writes? && !@__pid
    __close unless __writes?
  end

  def close_write
    return if __closed?
    if (writer = __writer)
      __set_writer(nil)
      return writer.close
    end
    raise IOError, "closing non-duplex IO for writing" if __reads? && !@__pid
    __close unless __reads?
  end

  def to_io = self
  def pid = __fileno && @__pid
  def stat = File::Stat.__of(self, true, true)
  def fsync = __sys_fsync(__flush.__fileno)
  alias fdatasync fsync
  def tty? = __sys_isatty(__fileno) == 1
  alias isatty tty?
  def fcntl(command, argument = 0) = __sys_fcntl(__fileno, command, argument)
  def ioctl(command, argument = 0) = __sys_ioctl(__fileno, command, argument)
  def close_on_exec? = __fcntl(1) & 1 == 1
  def timeout = @__timeout

  def close_on_exec=(closes)
    __writer&.close_on_exec = closes
    __fcntl(2, closes ? 1 : 0)
    nil
  end

  def timeout=(seconds)
    __as_interval(seconds) unless seconds.nil?
    @__timeout = seconds
    self
  end

  # Advice changes no behaviour, so it is only checked.
  def advise(advice, offset = 0, length = 0)
    raise TypeError, "wrong argument type #{advice.class} (expected Symbol)" unless Symbol === advice
    [offset, length].each { __as_long(it) unless it.nil? }
    __fileno
    return if %i[normal sequential random willneed dontneed noreuse].include?(advice)
    raise NotImplementedError, "Unsupported advice: #{advice.inspect}"
  end

  def inspect
    return to_s unless __initialized?
    name = __path || ("fd #{__fileno}" unless __closed?)
    "#<#{self.class}:#{[name, ("(closed)" if __closed?)].compact.join(" ")}>"
  end

  def wait_readable(timeout = nil) = (self if __for_reading && __ready(READABLE, timeout))
  def wait_writable(timeout = nil) = (self if __for_writing.__ready(WRITABLE, timeout))
  def wait_priority(timeout = nil) = (self if __for_reading && __ready(PRIORITY, timeout))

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

  def self.select(readers, writers = nil, others = nil, timeout = nil)
    __as_interval(timeout) unless timeout.nil? || timeout == Float::INFINITY
    watched = [readers, writers, others].zip([READABLE, WRITABLE, PRIORITY]).flat_map do |list, event|
      raise TypeError, "wrong argument type #{list.class} (expected Array)" unless list.nil? || Array === list
      list.to_a.map { [it, event, event == WRITABLE && __as_io(it).__writer || __as_io(it)] }
    end
    happened = IO.__poll(watched.map { it[2] }, watched.map { it[1] }, timeout == Float::INFINITY ? nil : timeout)
    ready = watched.select.with_index { |_, index| happened[index] != 0 }
    [READABLE, WRITABLE, PRIORITY].map { |event| ready.filter_map { it[0] if it[1] == event } } unless ready.empty?
  end

  primitive

  def ready(events, timeout) = IO.__poll([self], [events], timeout)[0].nonzero?
  def time_out = raise(TimeoutError, "Blocking operation timed out!")
  def whence(name) = { SET: SEEK_SET, CUR: SEEK_CUR, END: SEEK_END, DATA: SEEK_DATA, HOLE: SEEK_HOLE }.fetch(name, name)
  def set_pid(pid) = @__pid = pid
end
