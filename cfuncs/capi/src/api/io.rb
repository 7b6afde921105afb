# IO objects, files, and waiting for them.

def rb_io_check_io(object) = IO.__try_convert(object)
def rb_io_binmode(io) = io.__binmode
def rb_io_ascii8bit_binmode(io) = io.__binmode
def rb_io_close(io) = io.__close
def rb_io_closed_p(io) = io.__closed?
def rb_io_eof(io) = io.__eof?
def rb_io_flush(io) = io.__send__(:flush)
def rb_io_getbyte(io) = io.__getbyte
def rb_io_gets(io) = io.__gets
def rb_io_path(io) = io.__path
def rb_io_timeout(io) = io.__timeout
def rb_io_ungetc(io, character) = io.__ungetc(character)
def rb_io_ungetbyte(io, byte) = io.__ungetbyte(byte)
def rb_io_write(io, text) = io.__send__(:write, text)

def rb_io_addstr(io, text)
  io.__send__(:write, text)
  io
end

# (VALUE[], VALUE) -> VALUE
def rb_io_puts(values, io) = io.puts(*values)

# (VALUE[], VALUE) -> VALUE
def rb_io_print(values, io) = io.print(*values)

# (VALUE[], VALUE) -> VALUE
def rb_io_printf(values, io) = io.printf(*values)

# (VALUE) -> void
def rb_p(object) = Kernel.__p(object)

# (const char *, const char *) -> VALUE
def rb_file_open(path, mode) = __rb_file_open_str(path, mode)

# (VALUE, const char *) -> VALUE
def rb_file_open_str(path, mode) = File.new(File.__path(path), mode || raise(ArgumentError, "mode not specified"))

# (int, int, const char *) -> VALUE
def rb_io_fdopen(descriptor, flags, path) = (path ? File : IO).for_fd(descriptor, flags, path:)

def rb_file_expand_path(path, base) = File.__expand_path(path, base)
def rb_file_absolute_path(path, base) = File.__absolute_path(path, base)
def rb_file_dirname(path) = File.__dirname(path)
def rb_file_directory_p(_receiver, path) = File.__directory?(path)
def rb_dir_getwd = Dir.__pwd

# Gives the events that have come, or false. With no timeout, it is that of the IO.
def rb_io_wait(io, events, timeout)
  io.__fileno
  timeout = io.__timeout if nil.equal?(timeout)
  scheduler = Fiber.__current_scheduler
  return scheduler.io_wait(io, events, timeout) if scheduler

  kinds = [IO::READABLE, IO::WRITABLE, IO::PRIORITY]
  ready = IO.__select(*kinds.map { |kind| [io] if events.anybits?(kind) }, timeout) or return false
  kinds.zip(ready).sum { |kind, found| found.empty? ? 0 : kind }
end

# For after a call that has failed with that errno. Gives nil if waiting will not help.
# (int, VALUE, VALUE, VALUE) -> VALUE
def rb_io_maybe_wait(code, io, events, timeout)
  io.__fileno
  return events if code == Errno::EINTR::Errno

  __rb_io_wait(io, events, timeout) if code == Errno::EAGAIN::Errno
end

def maybe_wait_for(code, io, event, timeout)
  ready = __rb_io_maybe_wait(code, io, event, timeout)
  return ready || 0 unless false.equal?(ready)

  raise IO::TimeoutError, "Timed out waiting for IO to become #{event == IO::READABLE ? "readable" : "writable"}!"
end

# (int, VALUE, VALUE) -> int
def rb_io_maybe_wait_readable(code, io, timeout) = __maybe_wait_for(code, io, IO::READABLE, timeout)

# (int, VALUE, VALUE) -> int
def rb_io_maybe_wait_writable(code, io, timeout) = __maybe_wait_for(code, io, IO::WRITABLE, timeout)
