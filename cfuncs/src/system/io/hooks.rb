# What the stream's Rust code leaves to Ruby: its errors, `String#encode`, and a fiber scheduler's transfers.
class IO
  class TimeoutError < IOError
  end

  primitive

  def time_out = raise(TimeoutError, "Blocking operation timed out!")
  def refuse_to_read(raises) = raises ? raise(EAGAINWaitReadable, "read would block") : :wait_readable
  def refuse_to_write(raises) = raises ? raise(EAGAINWaitWritable, "write would block") : :wait_writable
  def transcode(text, encoding, options) = text.__encode(encoding, **options)

  # Gives the bytes, or a negated errno.
  def read_through(scheduler, most, offset = nil)
    buffer = Buffer.new(most, Buffer::INTERNAL)
    count = buffer.locked do
      offset ? scheduler.io_pread(self, buffer, offset, 0, 0) : scheduler.io_read(self, buffer, 0, 0)
    end
    count = __as_long(count)
    count < 0 ? count : buffer.get_string(0, count)
  ensure
    buffer&.free
  end

  # Gives the count, or a negated errno.
  def write_through(scheduler, bytes, offset = nil)
    buffer = Buffer.for(bytes)
    buffer.locked { offset ? scheduler.io_pwrite(self, buffer, offset, 0, 0) : scheduler.io_write(self, buffer, 0, 0) }
  ensure
    buffer&.free
  end
end
