# builtin: true

# Servers that listen on all the addresses of a host.
class Socket
  # Where a datagram came from, and how to answer it.
  class UDPSource
    attr_reader :remote_address, :local_address

    def initialize(remote_address, local_address, &reply)
      @remote_address = remote_address
      @local_address = local_address
      @__reply = reply
    end

    def reply(message) = @__reply.call(message)
    def inspect = "#<#{self.class}: #{remote_address.inspect_sockaddr} to #{local_address.inspect_sockaddr}>"
  end

  class << self
    # rubocop:disable Style/OptionalArguments -- the host may be left out
    def tcp_server_sockets(host = nil, port, &) = server_sockets(host, port, SOCK_STREAM, :listen.to_proc, &)
    def udp_server_sockets(host = nil, port, &) = server_sockets(host, port, SOCK_DGRAM, method(:bind_datagrams), &)
    def tcp_server_loop(host = nil, port, &block) = tcp_server_sockets(host, port) { |all| accept_loop(all, &block) }

    def udp_server_loop(host = nil, port, &block)
      udp_server_sockets(host, port) { |all| udp_server_loop_on(all, &block) }
    end

    # rubocop:enable Style/OptionalArguments

    def unix_server_loop(path, &block) = unix_server_socket(path) { |server| accept_loop(server, &block) }

    def unix_server_socket(path)
      is_file = !path.start_with?("\0") && !path.empty?
      File.unlink(path) if is_file && File.socket?(path) && File.owned?(path)
      socket = Addrinfo.unix(path).listen
      return socket unless defined?(yield)

      begin
        yield socket
      ensure
        socket.close
        File.unlink(path) if is_file && File.socket?(path)
      end
    end

    def accept_loop(*servers)
      raise ArgumentError, "no sockets" if (servers = servers.flatten).empty?

      while true
        IO.select(servers)[0].each do |server|
          socket, address = server.accept_nonblock(exception: false)
          yield socket, address unless socket == :wait_readable
        end
      end
    end

    def udp_server_loop_on(sockets, &)
      udp_server_recv(IO.select(sockets)[0], &) while true
    end

    def udp_server_recv(sockets)
      sockets.each do |socket|
        message, sender, _, *controls = socket.recvmsg_nonblock(exception: false)
        yield message, source_of(socket, sender, controls) unless message == :wait_readable
      end
    end

    private

    # One for each of the host's addresses, all on the same port.
    def server_sockets(host, port, type, open, &)
      sockets = []
      failure = nil
      Addrinfo.getaddrinfo(host, port, nil, type, nil, AI_PASSIVE).uniq(&:to_sockaddr).each do |address|
        address = address.family_addrinfo(address.ip_address, sockets[0].local_address.ip_port) if sockets.any?
        sockets << open.call(address)
      rescue Errno::EAFNOSUPPORT, Errno::EADDRNOTAVAIL => error
        failure = error
      rescue SystemCallError
        sockets.each(&:close)
        raise
      end
      sockets.empty? ? raise(failure) : Support.lend(sockets, sockets, &)
    end

    # A reply must come from the address that was asked, which a socket on a wildcard learns from each datagram.
    def bind_datagrams(address)
      socket = address.bind
      socket.setsockopt(IPPROTO_IP, IP_PKTINFO, true) if address.ip_address == "0.0.0.0"
      socket.setsockopt(IPPROTO_IPV6, IPV6_RECVPKTINFO, true) if address.ipv6_unspecified?
      socket
    end

    def source_of(socket, sender, controls)
      local = socket.local_address
      kind = local.ipv4? ? [IPPROTO_IP, IP_PKTINFO] : [IPPROTO_IPV6, IPV6_PKTINFO]
      routes = controls.select { |control| kind == [control.level, control.type] }
      asked = routes[0] && (local.ipv4? ? routes[0].ip_pktinfo[0] : routes[0].ipv6_pktinfo_addr)
      local = Addrinfo.udp(asked.ip_address, local.ip_port) if asked
      UDPSource.new(sender, local) { |reply| socket.sendmsg(reply, 0, sender, *routes) }
    end
  end
end
