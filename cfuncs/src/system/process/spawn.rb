# Running other programs: command lines, environments and options.
module Process
  class << self
    def spawn(*args) = __launch(args, false)
    def exec(*args) = __launch(args, true)

    primitive

    def launch(args, replaces)
      options = (Hash.try_convert(args.last) unless Array === args.last)&.tap { args.pop } || {}
      variables = Hash.try_convert(args.first)&.tap { args.shift } || {}
      raise ArgumentError, "wrong number of arguments (given 0, expected 1+)" if args.empty?

      settings = options.select { |key, _| Symbol === key }.except(:in, :out, :err)
      plan = __plan(settings)
      program, arguments = __program(args)
      variables = __variables(variables)
      environment = (__flag(settings, :unsetenv_others) ? {} : __sys_environment.to_h).merge(variables).compact
      environment = environment.map { |name, value| "#{name.b}=#{value.b}" }
      redirections = __redirections(options.except(*settings.keys), opened = [])
      folders = variables["PATH"] || __sys_getenv("PATH") || "/usr/local/bin:/usr/bin:/bin:."
      __start(program, folders, replaces, arguments:, environment:, redirections:, **plan)
    ensure
      opened&.each { __sys_close(it) }
    end

    def note_failed_start(pid) = __set_last_status(Status.__allocate.__hold(pid, 127 << 8))

    def plan(settings)
      plan = { limits: [] }
      settings.each do |name, value|
        case name
        when :chdir then plan[name] = File.path(value)
        when :pgroup then plan[name] = __group(value)
        when :umask then plan[name] = __as_int(value)
        when :uid then plan[name] = __user_id(value)
        when :gid then plan[name] = __group_id(value)
        when :close_others, :unsetenv_others then plan[name] = __flag(settings, name)
        when :exception then raise ArgumentError, "exception option is not allowed"
        else plan[:limits] << __limit(name, value)
        end
      end
      plan
    end

    def limit(name, value)
      unless name.match?(/\Arlimit_[a-z]+\z/) && const_defined?(name.upcase)
        raise ArgumentError, "wrong exec option symbol: #{name}"
      end

      limits = Array.try_convert(value) || [value]
      raise ArgumentError, "wrong exec rlimit option" unless limits.size.between?(1, 2)

      [const_get(name.upcase), __as_integer(limits.first), __as_integer(limits.last)]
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
                    %w[! . : alias bg break case cd command continue do done elif else esac eval exec exit export fc
                       fg fi for getopts hash if in jobs read readonly return set shift then times trap type ulimit
                       umask unalias unset until wait while].include?(words[0])
      needs_shell ? ["/bin/sh", ["sh", "-c", line]] : [words[0] || "", words]
    end

    def variables(given)
      given.to_h do |name, value|
        raise ArgumentError, "environment name contains a equal : #{name}" if (name = __word(name)).b.include?("=")

        [name, (__word(value) unless value.nil?)]
      end
    end
  end
end

module Kernel
  module_function

  def spawn(*) = Process.__spawn(*)
  def exec(*) = Process.__exec(*)
  def fork(&) = Process.__fork(&)

  def `(command)
    Process.__set_last_status(nil)
    io = IO.__start_piped([__as_string(command)], {})
    output = io.__read
    io.__close
    output
  ensure
    # An interrupt, as from a Timeout, does not wait for the child.
    io&.__release
  end

  def system(*args)
    options = Hash === args.last ? args.pop.dup : {}
    raises = Process.__flag({ exception: options.delete(:exception) }, :exception)
    Process.__set_last_status(nil)
    begin
      pid = Process.__spawn(*args, options)
    rescue SystemCallError
      return raises ? raise : nil
    end
    # While SIGCHLD is ignored there is no status, and that counts as success.
    status = Process.__set_last_status(Process::Status.__wait(pid))
    return true if status.to_i == 0
    return false unless raises

    command = args.find { !(Hash === it) }
    raise "Command failed with #{status.__outcome}: #{Array === command ? command[0] : command}"
  end
end
