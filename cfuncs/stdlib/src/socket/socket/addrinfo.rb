# builtin: true

# A socket's address, with the type and protocol that it is meant for.
class Addrinfo
  Support = BasicSocket.const_get(:Support)
  # The size of `sockaddr_un`.
  UNIX_SIZE = 110
  private_constant :Support, :UNIX_SIZE

  class << self
    def getaddrinfo(host, service, family = nil, type = nil, protocol = nil, flags = nil, timeout: nil)
      name = Support.host_name(host)
      hints = [Support.family(family), Support.type(type), protocol || 0, flags || 0]
      Support.resolve(name, service, hints, timeout).map do |kind, number, packed, canonical_name|
        Addrinfo.new(packed, packed.unpack1("S"), kind, number).__send__(:found_as, name, service, canonical_name)
      end
    end

    def foreach(*arguments, **options, &) = getaddrinfo(*arguments, **options).each(&)
    def tcp(host, port) = getaddrinfo(host, port, nil, Socket::SOCK_STREAM, Socket::IPPROTO_TCP)[0]
    def udp(host, port) = getaddrinfo(host, port, nil, Socket::SOCK_DGRAM, Socket::IPPROTO_UDP)[0]
    def unix(path, type = nil) = Addrinfo.new(Socket.sockaddr_un(path), Socket::PF_UNIX, type || Socket::SOCK_STREAM)

    def ip(host)
      found = getaddrinfo(host, nil)[0]
      Addrinfo.new(found.to_sockaddr, found.pfamily).__send__(:found_as, Support.host_name(host), nil, nil)
    end
  end

  def initialize(address, family = nil, type = nil, protocol = nil)
    @__family = Support.family(family)
    @__type = Support.type(type)
    @__protocol = __as_int(protocol || 0)
    list = Array.try_convert(address)
    @__packed = (list ? pack(*list) : __as_string(address)).b.freeze
    raise ArgumentError, "sockaddr string too big" if @__packed.bytesize > 2048
  end

  def to_sockaddr = packed.dup
  alias to_s to_sockaddr
  def afamily = packed.unpack1("S") || Socket::AF_UNSPEC
  def pfamily = @__family
  def socktype = @__type
  def protocol = @__protocol
  def canonname = @__canonical_name
  def ipv4? = afamily == Socket::AF_INET
  def ipv6? = afamily == Socket::AF_INET6
  def ip? = ipv4? || ipv6?
  def unix? = afamily == Socket::AF_UNIX
  def ip_port = ip? ? packed.unpack1("n", offset: 2) : raise(SocketError, "need IPv4 or IPv6 address")
  def ip_address = ip_port && getnameinfo(Socket::NI_NUMERICHOST | Socket::NI_NUMERICSERV)[0]
  def ip_unpack = [ip_address, ip_port]

  def getnameinfo(flags = nil)
    flags = __as_int(flags || 0) | (socktype == Socket::SOCK_DGRAM ? Socket::NI_DGRAM : 0)
    Support.resolved(__net_describe(packed, flags), "getnameinfo")
  end

  def ipv4_loopback? = ipv4_in?(0x7f, 8)
  def ipv4_multicast? = ipv4_in?(0xe, 4)
  def ipv4_private? = ipv4_in?(10, 8) || ipv4_in?(0xac1, 12) || ipv4_in?(0xc0a8, 16)
  def ipv6_unspecified? = ipv6_in?(0, 128)
  def ipv6_loopback? = ipv6_in?(1, 128)
  def ipv6_multicast? = ipv6_in?(0xff, 8)
  def ipv6_linklocal? = ipv6_in?(0x3fa, 10)
  def ipv6_sitelocal? = ipv6_in?(0x3fb, 10)
  def ipv6_unique_local? = ipv6_in?(0x7e, 7)
  def ipv6_v4mapped? = ipv6_in?(0xffff, 96)
  def ipv6_v4compat? = ipv6_in?(0, 96) && !ipv6_in?(0, 127)

  { nodelocal: 1, linklocal: 2, sitelocal: 5, orglocal: 8, global: 14 }.each do |name, scope|
    define_method("ipv6_mc_#{name}?") { ipv6_multicast? && packed.getbyte(9) & 0xf == scope }
  end

  def ipv6_to_ipv4
    return unless ipv6_v4mapped? || ipv6_v4compat?

    Addrinfo.new([Socket::AF_INET, ip_port, packed[20, 4]].pack("Sna4x8"), Socket::PF_INET, socktype, protocol)
  end

  # A path that starts with a null is in Linux's abstract namespace.
  def unix_path
    raise SocketError, "need AF_UNIX address" unless unix?

    packed.getbyte(2) == 0 && packed.bytesize < UNIX_SIZE ? packed[2..] : packed.unpack1("Z*", offset: 2)
  end

  def inspect_sockaddr
    return "empty-sockaddr" if packed.empty?
    return inspect_path if unix?
    return inspect_link if afamily == Socket::AF_PACKET && packed.bytesize >= 12
    return afamily == 0 ? "UNSPEC" : "#{Support.short_name("AF", afamily)} address format unknown" unless ip?
    return ip_address if ip_port == 0

    ipv6? ? "[#{ip_address}]:#{ip_port}" : "#{ip_address}:#{ip_port}"
  end

  def inspect
    family = Support.name_of("PF", pfamily) || "PF_(#{pfamily})" unless [0, afamily].include?(pfamily)
    parts = [inspect_sockaddr, family, *inspect_use, canonname, ("(#{@__name})" if @__name)]
    "#<#{self.class}: #{parts.compact.join(" ")}>"
  end

  def marshal_dump
    place = unix? ? unix_path : getnameinfo(Socket::NI_NUMERICHOST | Socket::NI_NUMERICSERV)
    type = socktype == 0 ? 0 : Support.name_of("SOCK", socktype)
    name = protocol == 0 ? 0 : Support.name_of("IPPROTO", protocol)
    [Support.name_of("AF", afamily), place, Support.name_of("PF", pfamily), type, name, canonname, @__name]
  end

  def marshal_load(fields)
    # Lazuli 0.1 dumped the arguments of `new`.
    return initialize(*fields) if fields.size == 4

    address_family, place, family, type, protocol, @__canonical_name, @__name = fields
    address = address_family == "AF_UNIX" ? Socket.sockaddr_un(place) : Socket.sockaddr_in(place[1], place[0])
    initialize(address, family, type, Support.number(protocol, %w[IPPROTO], "protocol"))
  end

  def family_addrinfo(*place)
    raise ArgumentError, "no address specified" if place.empty?
    return matching(*place) if Addrinfo === place[0]
    raise ArgumentError, "unexpected family" unless ip? || unix?
    if unix? && place.size != 1
      raise ArgumentError, "Unix socket needs single path argument but #{place.size} arguments given"
    end
    raise ArgumentError, "IP address needs host and port but #{place.size} arguments given" if ip? && place.size != 2

    unix? ? Addrinfo.unix(place[0], socktype) : Addrinfo.getaddrinfo(*place, pfamily, socktype, protocol)[0]
  end

  def connect(timeout: nil, &) = connected(nil, timeout, &)
  def connect_from(*place, timeout: nil, &) = connected(family_addrinfo(*place), timeout, &)
  def connect_to(*place, timeout: nil, &) = family_addrinfo(*place).connected(self, timeout, &)
  def bind(&) = prepared(->(socket) { claim(socket) }, &)
  def listen(backlog = Socket::SOMAXCONN, &) = prepared(->(socket) { claim(socket) && socket.listen(backlog) }, &)

  protected

  def connected(local, seconds, &)
    reach = lambda do |socket|
      socket.ipv6only! if ipv6?
      socket.bind(local) if local
      socket.__send__(:connect_to, self, nil, seconds)
    end
    prepared(reach, &)
  end

  private

  # Lazuli 0.1 wrote an address to YAML as a plain object.
  def upgrade_from_variables
    return unless defined?(@packed)

    initialize(*%i[@packed @pfamily @socktype @protocol].map { remove_instance_variable(it) })
    found_as(remove_instance_variable(:@name), nil, nil) if defined?(@name)
  end

  def packed = @__packed || raise(TypeError, "uninitialized socket address")
  def in_hex(bytes) = bytes.unpack1("H*").scan(/../).join(":")
  def ipv4_in?(prefix, bits) = ipv4? && packed.unpack1("N", offset: 4) >> (32 - bits) == prefix
  def ipv6_in?(prefix, bits) = ipv6? && packed.unpack1("H32", offset: 8).to_i(16) >> (128 - bits) == prefix

  # From the form that `addr` gives.
  def pack(family, port = nil, name = nil, address = nil, *)
    family = Support.number(__as_string(family), %w[AF PF], "address family")
    return Socket.sockaddr_un(port) if family == Socket::AF_UNIX
    raise SocketError, "unexpected address family" unless Support.ip?(family)

    @__family = family if @__family == Socket::PF_UNSPEC
    # With no type, the resolver would take any protocol for that of a raw socket.
    hints = [@__family, socktype == 0 ? Socket::SOCK_DGRAM : socktype, protocol, Socket::AI_NUMERICHOST]
    @__packed = Support.resolve(__as_string(address), __as_int(port), hints, nil)[0][2]
    found_as(name, nil, nil).to_sockaddr
  end

  # Keeps what was asked for, where that is more than the address tells.
  def found_as(name, service, canonical_name)
    name = nil if name && (name == ip_address || name.empty?)
    service = nil unless String === service && service != ip_port.to_s
    @__name = "#{name}#{":#{service}" if service}".freeze if name || service
    @__canonical_name = canonical_name&.freeze
    self
  end

  def inspect_path
    path = unix_path
    return "empty-path-AF_UNIX-sockaddr" if path.empty?
    return "UNIX:#{in_hex(path)}" if path.match?(/[^!-~]/n)

    path.start_with?("/") ? path : "UNIX #{path}"
  end

  def inspect_link
    number, index, hardware, kind, length, bytes = packed.unpack("x2niSCCa*")
    kind = %w[HOST BROADCAST MULTICAST OTHERHOST OUTGOING][kind] || "pkttype=#{kind}"
    interface = Socket.getifaddrs.find { |found| found.ifindex == index }&.name || index
    "PACKET[protocol=#{number} #{interface} hatype=#{hardware} #{kind} hwaddr=#{in_hex(bytes[0, length])}]"
  end

  def inspect_use
    is_internet = Support.ip?(pfamily)
    return ["TCP"] if is_internet && socktype == Socket::SOCK_STREAM && [0, Socket::IPPROTO_TCP].include?(protocol)
    return ["UDP"] if is_internet && socktype == Socket::SOCK_DGRAM && [0, Socket::IPPROTO_UDP].include?(protocol)

    type = Support.name_of("SOCK", socktype) || "SOCK_#{socktype}" unless socktype == 0
    name = (Support.name_of("IPPROTO", protocol) if is_internet) || "UNKNOWN_PROTOCOL(#{protocol})" unless protocol == 0
    [type, name]
  end

  def matching(other, *rest)
    raise ArgumentError, "too many arguments" unless rest.empty?
    return other if pfamily == other.pfamily && socktype == other.socktype

    raise ArgumentError, "Addrinfo type mismatch"
  end

  def claim(socket)
    socket.ipv6only! if ipv6?
    socket.setsockopt(Socket::SOL_SOCKET, Socket::SO_REUSEADDR, true) unless unix?
    socket.bind(self)
  end

  def prepared(set_up, &)
    socket = Socket.new(pfamily, socktype, protocol)
    socket.__send__(:or_close) { set_up.call(socket) }
    Support.lend([socket], socket, &)
  end

  # The form that `addr` and `recvfrom` give.
  def listed(looks_up)
    return ["AF_UNIX", unix_path] if unix?

    numbers = ip_address
    [ipv6? ? "AF_INET6" : "AF_INET", ip_port, looks_up ? getnameinfo(Socket::NI_NUMERICSERV)[0] : numbers.dup, numbers]
  end
end
