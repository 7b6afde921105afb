# builtin: true

# Looking up hosts, services and interfaces, and packing addresses.
class Socket
  class << self
    def gethostname = __net_host_name
    def getifaddrs = __net_interfaces.map { |fields| Ifaddr.allocate.__send__(:adopt, fields) }
    def ip_address_list = getifaddrs.filter_map { |found| found.addr if found.flags.anybits?(IFF_UP) }.select(&:ip?)

    def sockaddr_in(port, host)
      found = Addrinfo.getaddrinfo(host, port || 0, nil, SOCK_STREAM)
      (host ? found[0] : found.find(&:ipv4?) || found[0]).to_sockaddr
    end
    alias pack_sockaddr_in sockaddr_in

    def sockaddr_un(path)
      path = __as_string(path)
      if path.bytesize > 108
        raise ArgumentError, "too long unix socket path (#{path.bytesize} bytes given but 108 bytes max)"
      end

      [AF_UNIX, path].pack(path.empty? || path.start_with?("\0") ? "Sa*" : "Sa108")
    end
    alias pack_sockaddr_un sockaddr_un

    def unpack_sockaddr_in(address)
      found = whole_address(address)
      found.ip? ? found.ip_unpack.reverse : raise(ArgumentError, "not an AF_INET/AF_INET6 sockaddr")
    end

    def unpack_sockaddr_un(address)
      found = whole_address(address)
      found.unix? ? found.unix_path : raise(ArgumentError, "not an AF_UNIX sockaddr")
    end

    def getaddrinfo(host, service, family = nil, type = nil, protocol = nil, flags = nil, reverse_lookup = nil)
      looks_up = Support.looks_up?(reverse_lookup, BasicSocket.do_not_reverse_lookup)
      Addrinfo.getaddrinfo(host, service, family, type, protocol, flags).map do |found|
        listed = found.__send__(:listed, looks_up)
        listed[2] = found.canonname if found.canonname
        [*listed, found.afamily, found.socktype, found.protocol]
      end
    end

    def getnameinfo(address, flags = nil)
      flags = __as_int(flags || 0)
      list = Array.try_convert(address)
      raise ArgumentError, "array size should be 3 or 4, #{list.size} given" if list && list.size < 3

      if list
        address = Addrinfo.getaddrinfo(list[3] || list[2], list[1], list[0], kind_for(flags.anybits?(NI_DGRAM)))[0]
      end
      Support.resolved(__net_describe(Support.packed(address), flags), "getnameinfo")
    end

    def getservbyname(name, protocol = nil)
      protocol = __as_string(protocol || "tcp")
      Addrinfo.getaddrinfo(nil, __as_string(name), AF_INET, kind_for(protocol == "udp"))[0].ip_port
    rescue ResolutionError
      raise SocketError, "no such service #{name}/#{protocol}"
    end

    def getservbyport(port, protocol = nil)
      port = __as_int(port)
      unless port.between?(0, 0xffff)
        raise RangeError, "integer #{port} too #{port > 0 ? "big" : "small"} to convert into 'int16_t'"
      end

      protocol = __as_string(protocol || "tcp")
      name = getnameinfo(sockaddr_in(port, "127.0.0.1"), NI_NUMERICHOST | (protocol == "udp" ? NI_DGRAM : 0))[1]
      name == port.to_s ? raise(SocketError, "no such service for port #{port}/#{protocol}") : name
    end

    def gethostbyname(host)
      warn("Socket.gethostbyname is deprecated; use Addrinfo.getaddrinfo instead.", uplevel: 0)
      host_entry(host) { |found| found.to_sockaddr.unpack1(found.ipv4? ? "x4a4" : "x8a16") }
    end

    def gethostbyaddr(octets, family = nil)
      warn("Socket.gethostbyaddr is deprecated; use Addrinfo#getnameinfo instead.", uplevel: 0)
      actual = { 4 => AF_INET, 16 => AF_INET6 }[__as_string(octets).bytesize]
      raise SocketError, "host not found" unless actual && [0, actual].include?(Support.family(family))

      packed = [actual, octets].pack(actual == AF_INET ? "Sx2a4x8" : "Sx6a16x4")
      [getnameinfo(packed, NI_NAMEREQD | NI_NUMERICSERV)[0], [], actual, octets.b]
    end

    private

    def kind_for(is_datagram) = is_datagram ? SOCK_DGRAM : SOCK_STREAM

    def whole_address(address)
      packed = Support.packed(address)
      packed.bytesize < 2 ? raise(ArgumentError, "too short sockaddr") : Addrinfo.new(packed)
    end

    # The name, the aliases, the family, and what the block makes of each address of that family.
    def host_entry(host, &)
      found = Addrinfo.getaddrinfo(host, nil, nil, SOCK_STREAM, nil, AI_CANONNAME)
      family = found[0].afamily
      [found[0].canonname || found[0].ip_address, [], family, *found.select { |one| one.afamily == family }.map(&)]
    end
  end
end
