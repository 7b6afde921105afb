# The redirections among the options of `spawn`.
module Process
  class << self
    primitive

    # Gives pairs of a descriptor and its source, which is -1 to close it. The files that it opens join `opened`.
    def redirections(options, opened)
      sources = {}
      options.each do |key, given|
        targets = (Array === key ? key : [key]).map { |target| __target_descriptor(target) }
        source = __source_for(targets, given, opened)
        targets.each do |target|
          raise ArgumentError, "fd #{target} specified twice" if sources.key?(target)

          sources[target] = source
        end
      end
      sources.map { |target, source| [target, Array === source ? __follow_child(sources, target) : source] }
    end

    def descriptor(given)
      return { in: 0, out: 1, err: 2 }[given] if Symbol === given
      return __as_int(given) if Integer === given

      io = __try_io(given) or return
      raise ArgumentError, "duplex IO doesn't correspond to a fd" if io.__writer

      io.__flush if io.__writes?
      io.__fileno
    end

    def target_descriptor(given)
      descriptor = __descriptor(given)
      raise ArgumentError, String === given ? "wrong exec option" : "wrong exec redirect" unless descriptor
      raise ArgumentError, "negative file descriptor" if descriptor < 0

      descriptor
    end

    # A descriptor of this process, -1, or an Array with a descriptor of the child.
    def source_for(targets, given, opened)
      return -1 if :close.equal?(given)
      return __file_source(given, opened) if Array === given
      return __file_source([given, (targets - [1, 2]).empty? ? "w" : "r"], opened) if __path_source?(given)
      return __target_descriptor(given) if Integer === given

      complaint = Symbol === given ? "wrong exec redirect symbol: #{given}" : "wrong exec redirect action"
      __descriptor(given) or raise ArgumentError, complaint
    end

    def path_source?(given) = String === given || (!given.respond_to?(:to_io) && given.respond_to?(:to_path))

    def file_source(given, opened)
      if :child.equal?(given[0])
        raise ArgumentError, "wrong exec redirect child fd" unless given.size == 2

        return [__target_descriptor(given[1])]
      end
      path = File.path(given[0])
      opened.push(IO.__sysopen(path, given[1], given[2] || 0o644)).last
    rescue SystemCallError => error
      raise SystemCallError.new(path, error.errno), cause: nil
    end

    def follow_child(sources, start)
      descriptor = start
      sources.size.times do
        descriptor = sources[descriptor][0]
        source = sources[descriptor]
        raise ArgumentError, "child fd #{descriptor} is not redirected" if source.nil? || source == -1
        return source if Integer === source
      end
      raise ArgumentError, "cyclic child fd redirection from #{sources[start][0]}"
    end
  end
end
