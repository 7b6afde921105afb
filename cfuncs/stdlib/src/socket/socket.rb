# builtin: true

# TCP, UDP and UNIX sockets. Every descriptor is non-blocking, and waits go through the scheduler.
class SocketError < StandardError; end
class BasicSocket < IO; end

class Socket < BasicSocket
  module Constants
    __net_constants.each { |name, number| [self, Socket].each { it.const_set(name, number) } }
  end

  class ResolutionError < SocketError
    attr_reader :error_code
  end

  # Turns the arguments that socket methods share into numbers, and failures into errors.
  module Support
    extend self

    def number(given, *prefixes, what)
      return given.nil? ? 0 : __as_int(given) unless Symbol === given || String === given
      name = [*prefixes.map { "#{it}_#{given}" }, given.to_s].find { it.match?(/\A[A-Z]\w*\z/) && Constants.const_defined?(it, false) }
      name ? Constants.const_get(name) : raise(SocketError, "unknown #{what}: #{given}")
    end

    def family(given) = number(given, "AF", "socket domain")
    def type(given) = number(given, "SOCK", "socket type")
    def level(given) = number(given, "SOL", "IPPROTO", "protocol level")
    def option(level, given) = number(given, { SOL_SOCKET => "SO", IPPROTO_TCP => "TCP", IPPROTO_IPV6 => "IPV6" }.fetch(level, "IP"), "option name")
    def packed(address) = Addrinfo === address ? address.to_sockaddr : __as_string(address)
    def checked(outcome, step) = outcome < 0 ? raise(SystemCallError.new(step, -outcome)) : outcome
    def would_block?(outcome) = outcome == -Errno::EAGAIN::Errno

    # A fiber scheduler may look the name up itself. Its answers then need only be packed.
    def resolve(name, port, hints)
      scheduler = name && __scheduler_with(:address_resolve)
      return __net_resolve(name, port, hints) unless scheduler

      numeric = [*hints[0, 3], hints[3] | AI_NUMERICHOST]
      found = __net_resolve(name, port, numeric)
      return found unless found == EAI_NONAME && hints != numeric

      addresses = scheduler.address_resolve(name) || []
      found = addresses.map { __net_resolve(__as_string(it), port, numeric) }.grep(Array).flatten(1)
      found.empty? ? EAI_NONAME : found
    end

    def resolved(outcome, step)
      return outcome unless Integer === outcome
      raise ResolutionError.new("#{step}: #{__net_failure(outcome)}").tap { it.instance_variable_set(:@error_code, outcome) }
    end

    # Gives the socket, or with a block closes it afterwards.
    def lend(*sockets, given)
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
  end

  class Option
    def self.int(family, level, name, number) = new(family, level, name, [number].pack("i"))
    def self.bool(family, level, name, flag) = int(family, level, name, flag ? 1 : 0)
    def self.linger(is_on, seconds) = new(:UNSPEC, :SOCKET, :LINGER, [Integer === is_on ? is_on : is_on ? 1 : 0, seconds].pack("ii"))

    attr_reader :family, :level, :optname, :data
    alias to_s data

    def initialize(family, level, name, data)
      @family, @level, @data = Support.family(family), Support.level(level), __as_string(data)
      @optname = Support.option(@level, name)
    end

    def int = @data.bytesize == 4 ? @data.unpack1("i") : raise(TypeError, "size differ.  expected as sizeof(int)=4 but #{@data.bytesize}")
    def bool = int != 0
    def linger = @data.unpack("ii").then { |is_on, seconds| [is_on != 0, seconds] }
    def unpack(template) = @data.unpack(template)
  end
end

require "socket/addrinfo"
require "socket/basic"
require "socket/kinds"

class Socket
  class << self
    def pair(family = :UNIX, type = :STREAM, protocol = 0, &)
      ends = __net_pair(Support.family(family), Support.type(type), protocol || 0).map { for_fd(it) }
      Support.lend(*ends, ends, &)
    end
    alias socketpair pair

    def gethostname = __net_host_name
    def sockaddr_in(port, host) = Addrinfo.getaddrinfo(host, port || 0, nil, :STREAM).then { it.find(&:ipv4?) || it[0] }.to_sockaddr
    alias pack_sockaddr_in sockaddr_in
    def unpack_sockaddr_in(address) = Addrinfo.new(Support.packed(address)).ip_unpack.reverse
    def unpack_sockaddr_un(address) = Addrinfo.new(Support.packed(address)).unix_path
    def getservbyname(name, protocol = "tcp") = Addrinfo.getaddrinfo(nil, name, :INET, protocol == "udp" ? :DGRAM : :STREAM)[0].ip_port
    def getservbyport(port, protocol = "tcp") = getnameinfo(sockaddr_in(port, "127.0.0.1"), NI_NUMERICHOST | (protocol == "udp" ? NI_DGRAM : 0))[1]
    def ip_address_list = __net_own_addresses.map { Addrinfo.new(it) }
    def getifaddrs = raise(NotImplementedError, "Socket.getifaddrs is not implemented")

    def sockaddr_un(path)
      path = __as_string(path)
      raise ArgumentError, "too long unix socket path (#{path.bytesize} bytes given but 108 bytes max)" if path.bytesize > 108
      [AF_UNIX, path].pack(path.start_with?("\0") ? "Sa*" : "Sa108")
    end
    alias pack_sockaddr_un sockaddr_un

    def getaddrinfo(host, service, family = nil, type = nil, protocol = nil, flags = nil, reverse_lookup = nil)
      looks_up = reverse_lookup.nil? ? !BasicSocket.do_not_reverse_lookup : [true, :hostname].include?(reverse_lookup)
      Addrinfo.getaddrinfo(host, service, family, type, protocol, flags).map do |found|
        [*found.__send__(:listed, looks_up), found.afamily, found.socktype, found.protocol]
      end
    end

    def getnameinfo(address, flags = 0)
      address = Addrinfo.getaddrinfo(address[3] || address[2], address[1], address[0], :STREAM)[0] if Array === address
      Support.resolved(__net_describe(Support.packed(address), flags || 0), "getnameinfo")
    end

    def tcp(host, port, local_host = nil, local_port = nil, connect_timeout: nil, open_timeout: nil, resolv_timeout: nil, fast_fallback: nil, &)
      socket = Support.first_working(Addrinfo.getaddrinfo(host, port, nil, :STREAM)) do |address|
        local = Addrinfo.getaddrinfo(local_host, local_port, address.afamily, :STREAM, nil, AI_PASSIVE)[0] if local_host || local_port
        address.connect_from(local, timeout: connect_timeout || open_timeout)
      end
      Support.lend(socket, socket, &)
    end

    def unix(path, &) = Addrinfo.unix(path).connect(&)
    def tcp_server_loop(host = nil, port, &block) = tcp_server_sockets(host, port) { accept_loop(it, &block) }
    def unix_server_loop(path, &block) = unix_server_socket(path) { accept_loop(it, &block) }
    def tcp_server_sockets(host = nil, port, &) = server_sockets(host, port, :STREAM, :listen, &)
    def udp_server_sockets(host = nil, port, &) = server_sockets(host, port, :DGRAM, :bind, &)

    def unix_server_socket(path)
      File.unlink(path) if File.socket?(path) && File.owned?(path)
      socket = Addrinfo.unix(path).listen
      return socket unless defined?(yield)
      begin
        yield socket
      ensure
        socket.close
        File.unlink(path) if File.socket?(path)
      end
    end

    def accept_loop(*servers)
      raise ArgumentError, "no sockets" if (servers = servers.flatten).empty?
      while true
        IO.select(servers)[0].each { |server| (pair = server.accept_nonblock(exception: false)) == :wait_readable or yield(*pair) }
      end
    end

    # One for each of the host's addresses, all on the same port.
    private def server_sockets(host, port, type, action, &)
      sockets, failure = [], nil
      Addrinfo.getaddrinfo(host, port, nil, type, nil, AI_PASSIVE).uniq(&:to_sockaddr).each do |address|
        address = address.family_addrinfo(address.ip_address, sockets[0].local_address.ip_port) if sockets.any?
        sockets << address.public_send(action)
      rescue Errno::EAFNOSUPPORT, Errno::EADDRNOTAVAIL => failure
        next
      rescue SystemCallError
        sockets.each(&:close)
        raise
      end
      sockets.empty? ? raise(failure) : Support.lend(*sockets, sockets, &)
    end
  end

  def initialize(family, type = :STREAM, protocol = 0) = open_as(Support.family(family), Support.type(type), protocol || 0)
  def bind(address) = bind_to(address, nil)
  def connect(address) = connect_to(address, nil, timeout)
  def listen(backlog) = start_listening(backlog)
  def accept = accepted(Socket, :wait)
  def accept_nonblock(exception: true) = accepted(Socket, exception)
  def sysaccept = accepted(nil, :wait)
  def recvfrom(most, flags = 0) = received(most, flags, nil, :wait) { |data, sender| [data, address_of(sender)] }
  def ipv6only! = setsockopt(:IPV6, :V6ONLY, true)

  def recvfrom_nonblock(most, flags = 0, buffer = nil, exception: true)
    received(most, flags, buffer, exception) { |data, sender| [data, address_of(sender)] }
  end

  def connect_nonblock(address, exception: true)
    outcome = __net_connect(__fileno, Support.packed(address))
    if outcome == -Errno::EINPROGRESS::Errno
      return exception ? raise(IO::EINPROGRESSWaitWritable, "connect(2) would block") : :wait_writable
    end
    outcome == -Errno::EISCONN::Errno && !exception ? 0 : Support.checked(outcome, step("connect", address, nil))
  end
end
