# Running other programs: command lines, environments and redirections.
module Process
  class << self
    def spawn(*args) = __launch(args, false)
    def exec(*args) = __launch(args, true)

    primitive

    def launch(args, replaces)
      options = Hash.try_convert(args.last)&.tap { args.pop } || {}
      variables = Hash.try_convert(args.first)&.tap { args.shift } || {}
      raise ArgumentError, "wrong number of arguments (given 0, expected 1+)" if args.empty?
      settings = options.except(:in, :out, :err).select { |key, _| Symbol === key }
      redirections = options.except(*settings.keys)
      unknown = settings.keys - %i[chdir pgroup umask unsetenv_others close_others]
      raise ArgumentError, "wrong exec option symbol: #{unknown[0]}" if unknown.any?
      folder = settings[:chdir] && File.path(settings[:chdir])
      raise Errno::ENOENT, folder if folder && !File.exist?(folder)
      opened = []
      plan = [*__program(args), __environment(variables, settings), __redirect(redirections, settings, opened)]
      __start(plan.push(folder, __group(settings[:pgroup]), settings[:umask]), replaces)
    rescue SystemCallError
      __note_status(0, 127 << 8)
      raise
    ensure
      opened&.each { __sys_close(it) }
    end

    def word(given) = __as_string(given).tap { raise ArgumentError, "string contains null byte" if it.b.include?("\0") }

    def flag(settings, name) = !settings[name].nil? && __as_flag(settings[name], name.name)

    def group(given)
      group = given == true ? 0 : (__as_int(given) if given)
      group&.negative? ? raise(ArgumentError, "negative process group ID : #{group}") : group
    end

    # Gives the program, and its arguments from the zeroth. A shell runs a line only if it needs one.
    def program(args)
      first, *rest = args
      rest = rest.map { __word(it) }
      if (pair = Array.try_convert(first))
        raise ArgumentError, "wrong first argument" unless pair.size == 2
        return File.path(pair[0]), [__word(pair[1]), *rest]
      end
      line = __word(String === first ? first : File.path(first))
      return line, [line, *rest] unless rest.empty?
      words = line.b.split
      needs_shell = line.b.match?(/[*?{}\[\]<>()~&|\\$;'`"\n#]|\A\s*\w+=/) ||
                    %w[! . : alias break case cd continue eval exec exit export for if read readonly return set
                       shift times trap type ulimit umask unset until wait while].include?(words[0])
      needs_shell ? ["/bin/sh", ["sh", "-c", line]] : [words[0] || "", words]
    end

    def environment(variables, settings)
      all = __flag(settings, :unsetenv_others) ? {} : __sys_environment.to_h
      variables.each do |name, value|
        raise ArgumentError, "environment name contains a equal : #{name}" if (name = __word(name)).b.include?("=")
        value.nil? ? all.delete(name) : all[name] = __word(value)
      end
      all.flatten
    end

    def descriptor(given)
      fd = Integer === given ? given : { in: 0, out: 1, err: 2 }[given] || IO.try_convert(given)&.fileno
      fd or raise ArgumentError, String === given ? "wrong exec option" : "wrong exec redirect"
    end

    # Gives targets and sources in turn. Each source is first copied above all targets, so that none is overwritten.
    def redirect(redirections, settings, opened)
      redirections = redirections.map { |key, source| [(Array === key ? key : [key]).map { __descriptor(it) }, source] }
      lowest = (redirections.flat_map(&:first) << 2).max + 1
      later, first = redirections.partition { |_, source| Array === source && source[0] == :child }
      steps = first.flat_map do |targets, source|
        next targets.map { [it, -1] } if source == :close
        opened << __sys_fcntl(__source(source, targets, opened), 0, lowest)
        __sys_fcntl(opened.last, 2, 1)
        targets.map { [it, opened.last] }
      end
      steps += later.flat_map { |targets, source| targets.map { [it, __descriptor(source[1])] } }
      steps += (__inheritable - steps.map(&:first)).map { [it, -1] } if __flag(settings, :close_others)
      steps.flatten
    end

    def inheritable = (3..255).select { |fd| (__sys_fcntl(fd, 1, 0) == 0 rescue false) }

    def source(given, targets, opened)
      is_file = String === given || Array === given || !given.respond_to?(:to_io) && given.respond_to?(:to_path)
      return __descriptor(given) unless is_file
      path, mode, permissions = Array === given ? given : [given, (targets - [1, 2]).empty? ? "w" : "r"]
      opened.push(IO.sysopen(path, mode, permissions || 0o644)).last
    end
  end
end

class IO
  class << self
    def popen(*args, **options)
      variables = Hash === args.first ? args.shift : {}
      options = args.pop.merge(options) if Hash === args.last
      command, mode = args
      own = options.slice(:mode, :external_encoding, :internal_encoding, :encoding, :binmode, :textmode)
      io = __allocate
      flags = io.__parse_mode(mode, own) || RDONLY
      from_child, output = IO.pipe if flags & 3 != WRONLY
      input, to_child = IO.pipe if flags & 3 != RDONLY
      begin
        pid = __start_child(command, variables, { in: input, out: output }.compact, options.except(*own.keys))
        io.__connect(pid, from_child, to_child, own) if pid
      ensure
        [input, output, from_child, to_child].each { it&.close }
      end
      return pid && io unless defined?(yield)
      return io.__closing { yield io } if pid
      yield nil
      [$stdout, $stderr].each(&:flush)
      Kernel.exit!(0)
    end

    primitive def start_child(command, variables, pipes, options)
      words = Array.try_convert(command)&.dup
      if !words && command == "-"
        pid = Process.fork
        pipes.each { |name, pipe| (name == :in ? STDIN : STDOUT).reopen(pipe) } unless pid
        return pid
      end
      options = options.merge(words.pop) if Hash === words&.last
      variables = variables.merge(words.shift) if Hash === words&.first
      words[0] = [words[0], words[0]] if words&.any? && !(Array === words[0])
      Process.spawn(variables, *words || [command], pipes.merge(options))
    end
  end

  primitive def connect(pid, reader, writer, options)
    __start(__duplicate((reader || writer).fileno), reader ? RDONLY : WRONLY, options)
    __set_writer(writer.dup) if reader && writer
    self.sync = true
    @__pid = pid
  end
end

module Kernel
  module_function

  def spawn(*) = Process.__spawn(*)
  def exec(*) = Process.__exec(*)
  def fork(&) = Process.__fork(&)
  def `(command) = IO.__popen(__as_string(command), &:read)

  def system(*args)
    options = Hash === args.last ? args.pop.dup : {}
    raises = Process.__flag({ exception: options.delete(:exception) }, :exception)
    begin
      Process.__wait(Process.__spawn(*args, options))
    rescue SystemCallError
      return raises ? raise : nil
    end
    return true if $?.success?
    raises ? raise("Command failed with #{$?.to_s.sub(/\Apid \d+ /, "")}: #{args.find { String === it }}") : false
  end
end
