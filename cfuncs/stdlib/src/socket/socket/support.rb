# builtin: true

class BasicSocket
  # Turns the arguments that socket methods share into numbers and back, and failures into errors.
  module Support
    # The prefix of the options of each level of IP, and its name in errors.
    IP_LEVELS = { Socket::IPPROTO_IP => "IP", Socket::IPPROTO_IPV6 => "IPV6", Socket::IPPROTO_TCP => "TCP",
                  Socket::IPPROTO_UDP => "UDP" }.freeze
    # The names that are preferred where several have one number.
    USUAL_NAMES = %i[AF_UNIX PF_UNIX AF_NETLINK PF_NETLINK IPPROTO_IP SO_ATTACH_FILTER IP_TOS IP_TTL IP_OPTIONS
                     IP_HDRINCL IP_MULTICAST_TTL IP_MULTICAST_LOOP IP_RETOPTS IP_ADD_MEMBERSHIP IPV6_JOIN_GROUP].freeze
    SPECIAL_HOSTS = { "" => "0.0.0.0", "<any>" => "0.0.0.0", "<broadcast>" => "255.255.255.255" }.freeze

    class << self
      # The number itself, or that of the constant that has this name after one of the prefixes.
      def number(given, prefixes, what)
        name = Symbol === given ? given.name : String.try_convert(given)
        return __as_int(given) unless name

        candidates = prefixes.map { |prefix| name.start_with?("#{prefix}_") ? name : "#{prefix}_#{name}" }
        found = candidates.find { |full| full.match?(/\A\w+\z/) && Socket::Constants.const_defined?(full, false) }
        found ? Socket::Constants.const_get(found) : raise(SocketError, "unknown #{what}: #{name}")
      end

      def family(given) = given.nil? ? 0 : number(given, %w[AF PF], "socket domain")
      def type(given) = given.nil? ? 0 : number(given, %w[SOCK], "socket type")
      def ip?(family) = [Socket::AF_INET, Socket::AF_INET6].include?(family)

      def level(family, given)
        found = number(given, ip?(family) ? %w[IPPROTO SOL] : %w[SOL], "protocol level")
        return found if ip?(family) || found == Socket::SOL_SOCKET || Integer === given

        raise SocketError, "unknown protocol level: #{given}"
      end

      # `socket_prefix` is that of the socket's own level: `SO` for options, and `SCM` for control messages.
      def prefix(family, level, socket_prefix)
        level == Socket::SOL_SOCKET ? socket_prefix : (IP_LEVELS[level] if ip?(family))
      end

      def option(family, level, given, socket_prefix = "SO")
        prefix = prefix(family, level, socket_prefix) or return __as_int(given)
        subject = socket_prefix == "SO" ? "level option name" : "control message"
        number(given, [prefix], "#{level == Socket::SOL_SOCKET ? "socket" : prefix.sub("V6", "v6")} #{subject}")
      end

      # The name of the constant that has this prefix and this number.
      def name_of(prefix, number)
        (USUAL_NAMES + Socket::Constants.constants.sort).find do |name|
          name.start_with?("#{prefix}_") && Socket::Constants.const_get(name) == number
        end&.name
      end

      # The family, the level and the type of an option or a control message, for `inspect`.
      def heading(family, level, type, socket_prefix)
        prefix = prefix(family, level, socket_prefix)
        level_name = level == Socket::SOL_SOCKET ? "SOCKET" : (short_name("IPPROTO", level) if ip?(family))
        labels = socket_prefix == "SO" ? %w[level optname] : %w[cmsg_level cmsg_type]
        [short_name("AF", family) || "family:#{family}", level_name || "#{labels[0]}:#{level}",
         (short_name(prefix, type) if prefix) || "#{labels[1]}:#{type}"]
      end

      def short_name(prefix, number) = name_of(prefix, number)&.delete_prefix("#{prefix}_")
      def packed(address) = Addrinfo === address ? address.to_sockaddr : __as_string(address)
      def checked(outcome, step) = outcome < 0 ? raise(SystemCallError.new(step, -outcome)) : outcome
      def would_block?(outcome) = outcome == -Errno::EAGAIN::Errno
      def host_name(host) = Integer === host ? [host].pack("N").bytes.join(".") : host && __as_string(host)

      # Whether names are looked up, by an argument such as that of `addr`.
      def looks_up?(choice, is_numeric_by_default)
        case choice
        when nil then !is_numeric_by_default
        when true, :hostname then true
        when false, :numeric then false
        when Symbol then raise ArgumentError, "invalid reverse_lookup flag: :#{choice}"
        else raise TypeError, "wrong argument type #{choice.class} (expected Symbol)"
        end
      end

      # The answers of `getaddrinfo`. `hints` has the family, the type, the protocol and the flags.
      def resolve(name, service, hints, seconds)
        name = SPECIAL_HOSTS.fetch(name, name)
        port = Integer === service ? service.to_s : service && __as_string(service)
        numeric = [*hints[0, 3], hints[3] | Socket::AI_NUMERICHOST]
        found = __net_resolve(name, port, numeric)
        found = look_up(name, port, hints, seconds) if found == Socket::EAI_NONAME && name && hints != numeric
        resolved(found, "getaddrinfo")
      end

      def resolved(outcome, step)
        return outcome unless Integer === outcome

        error = Socket::ResolutionError.new("#{step}: #{__net_failure(outcome)}")
        error.instance_variable_set(:@error_code, outcome)
        raise error
      end

      # Gives `given`, or with a block closes the sockets afterwards.
      def lend(sockets, given)
        return given unless defined?(yield)

        begin
          yield given
        ensure
          sockets.each(&:close)
        end
      end

      # The outcome of the block for the first address that does not fail.
      def first_working(addresses)
        addresses.each_with_index do |address, at|
          return yield(address)
        rescue SystemCallError, IO::TimeoutError
          raise if at == addresses.size - 1
        end
      end

      # The same for the addresses of a TCP service. The block also gets the seconds that it may take.
      def reach(host, port, resolv_timeout: nil, connect_timeout: nil, open_timeout: nil, fast_fallback: nil) # rubocop:disable Lint/UnusedMethodArgument
        if open_timeout && (connect_timeout || resolv_timeout)
          raise ArgumentError, "Cannot specify open_timeout along with connect_timeout or resolv_timeout"
        end

        deadline = open_timeout && (now + open_timeout)
        addresses = Addrinfo.getaddrinfo(host, port, nil, :STREAM, timeout: resolv_timeout || open_timeout)
        first_working(addresses) { |address| yield address, deadline ? [deadline - now, 0].max : connect_timeout }
      end

      # Where a connection to `remote` is to come from, if that is chosen.
      def local_address(host, port, remote)
        Addrinfo.getaddrinfo(host, port, remote.afamily, :STREAM, nil, Socket::AI_PASSIVE)[0] if host || port
      end

      private

      def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

      def look_up(name, port, hints, seconds)
        scheduler = __scheduler_with(:address_resolve)
        return through(scheduler, name, port, hints) if scheduler
        return __net_resolve(name, port, hints) unless seconds

        search = Thread.new { __net_resolve(name, port, hints) }
        search.join(seconds) ? search.value : raise(IO::TimeoutError, "user specified timeout for #{name}:#{port}")
      ensure
        search&.kill
      end

      # A fiber scheduler may look the name up itself. Its answers then need only be packed.
      def through(scheduler, name, port, hints)
        numeric = [*hints[0, 3], hints[3] | Socket::AI_NUMERICHOST]
        addresses = scheduler.address_resolve(name) || []
        found = addresses.map { |address| __net_resolve(__as_string(address), port, numeric) }.grep(Array).flatten(1)
        found.empty? ? Socket::EAI_NONAME : found
      end
    end
  end
  private_constant :Support
end
