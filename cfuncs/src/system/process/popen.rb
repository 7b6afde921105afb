# Streams to and from a child.
class IO
  class << self
    def popen(*args, **options)
      io = __start_piped(args, options)
      return io unless defined?(yield)
      return io.__closing { yield io } if io

      yield nil
      $stdout.flush
      $stderr.flush
      Kernel.exit!(0)
    end

    primitive

    # It gives nil in the child of the command "-".
    def start_piped(args, options)
      variables = args.size > 1 && Hash === args.first ? args.shift : {}
      options = args.pop.merge(options) if args.size > 1 && Hash === args.last
      count = args.size
      raise ArgumentError, "wrong number of arguments (given #{count}, expected 1..2)" unless count.between?(1, 2)

      own = options.slice(:mode, :flags, :external_encoding, :internal_encoding, :encoding, :binmode, :textmode,
                          :invalid, :undef, :replace, :xml, :newline, :universal_newline, :crlf_newline, :cr_newline)
      io = __allocate
      access = io.__choose_mode(args[1], **own) & 3
      from_child, output = IO.__pipe unless access == WRONLY
      input, to_child = IO.__pipe unless access == RDONLY
      pid = __start_child(args[0], variables, { in: input, out: output }.compact, options.except(*own.keys))
      io.__connect(pid, from_child, to_child) if pid
    ensure
      [input, output].each { |pipe| pipe&.__close }
      [from_child, to_child].each { |pipe| pipe&.__close } unless pid
    end

    def start_child(command, variables, pipes, options)
      words = Array.try_convert(command)&.dup
      return __fork_piped(pipes) if !words && command == "-"

      if words
        options = options.merge(words.pop) if Hash === words.last
        variables = variables.merge(words.shift) if Hash === words.first
        words[0] = [words[0], words[0]] unless words.empty? || Array === words[0]
      end
      Process.__launch([variables, *(words || [command]), pipes.merge(options)], false)
    end

    def fork_piped(pipes)
      pid = Process._fork
      return pid unless pid == 0

      pipes.each { |name, pipe| __sys_dup2(pipe.__block_again.__fileno, name == :in ? 0 : 1) }
      $stdout.sync = $stderr.sync = true
      nil
    end
  end

  primitive

  def connect(pid, reader, writer)
    __take_descriptor(reader || writer)
    __set_writer(writer) if reader && writer
    __swap_pid(pid)
    self
  end

  def block_again
    __sys_fcntl(__fileno, 4, __sys_fcntl(__fileno, 3, 0) & ~NONBLOCK)
    self
  end
end
