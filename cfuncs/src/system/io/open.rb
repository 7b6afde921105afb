# The ways to open a stream that may take a block.
class IO
  include Enumerable

  class << self
    def for_fd(descriptor, mode = nil, **) = __allocate.__adopt(descriptor, mode, **)
    def try_convert(value) = __try_io(value)

    def open(*, **)
      io = new(*, **)
      return io unless defined?(yield)

      begin
        yield io
      ensure
        io.__close_after_block
      end
    end

    def pipe(external = nil, internal = nil, **options)
      pair = __new_pipe(external, internal, options)
      return pair unless defined?(yield)

      begin
        yield pair
      ensure
        pair.each { it.close unless it.closed? }
      end
    end

    primitive def new_pipe(external, internal, options)
      reader, writer = __sys_pipe.zip([RDONLY, WRONLY]).map do |descriptor, mode|
        io = __allocate
        io.__send__(:initialize, descriptor, mode)
        io
      end
      writer.sync = true
      [reader, writer].each(&:binmode) if options[:binmode]
      writer.__forget_encodings if external || !options[:binmode]
      options = { universal_newline: true, **options } if options[:textmode]
      reader.__set_encoding(external, internal, **options) if external || !options[:binmode]
      [reader, writer]
    rescue StandardError
      reader&.__close
      writer&.__close
      raise
    end
  end

  primitive def close_after_block
    close unless closed?
  rescue IOError => error
    raise unless error.message == "closed stream"
  end
end
