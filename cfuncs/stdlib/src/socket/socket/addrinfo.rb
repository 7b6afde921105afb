# builtin: true

# A socket's address, with the type and protocol that it is meant for.
class Addrinfo
  Support = Socket::Support
  private_constant :Support

  class << self
    def getaddrinfo(host, service, family = nil, type = nil, protocol = nil, flags = nil, timeout: nil)
      name = Integer === host ? [host].pack("N").bytes.join(".") : host && __as_string(host)
      name = { "" => "0.0.0.0", "<any>" => "0.0.0.0", "<broadcast>" => "255.255.255.255" }.fetch(name, name)
      port = Integer === service ? service.to_s : service && __as_string(service)
      hints = [Support.family(family), Support.type(type), protocol || 0, flags || 0]
      Support.resolved(Support.resolve(name, port, hints), "getaddrinfo").map do |kind, number, packed|
        new(packed, nil, kind, number).__send__(:named, name)
      end
    end

    def foreach(*arguments, **, &) = getaddrinfo(*arguments, **).each(&)
    def ip(host) = new(getaddrinfo(host, nil)[0].to_sockaddr).__send__(:named, host)
    def tcp(host, port) = getaddrinfo(host, port, nil, :STREAM, Socket::IPPROTO_TCP)[0]
    def udp(host, port) = getaddrinfo(host, port, nil, :DGRAM, Socket::IPPROTO_UDP)[0]
    def unix(path, type = :STREAM) = new(Socket.sockaddr_un(path), :UNIX, type)
  end

  attr_reader :pfamily, :socktype, :protocol, :canonname

  def initialize(address, family = nil, type = nil, protocol = nil)
    if Array === address
      is_unix = Support.family(address[0]) == Socket::AF_UNIX
      address = is_unix ? Socket.sockaddr_un(address[1]) : Socket.sockaddr_in(address[1], address[3])
    end
    @packed = __as_string(address).b.freeze
    @pfamily, @socktype, @protocol = family ? Support.family(family) : afamily, Support.type(type), protocol || 0
  end

  def to_sockaddr = @packed.dup
  alias to_s to_sockaddr
  def afamily = @packed.unpack1("S") || Socket::AF_UNSPEC
  def ipv4? = afamily == Socket::AF_INET
  def ipv6? = afamily == Socket::AF_INET6
  def ip? = ipv4? || ipv6?
  def unix? = afamily == Socket::AF_UNIX
  def ip_address = need_ip || getnameinfo(Socket::NI_NUMERICHOST | Socket::NI_NUMERICSERV)[0]
  def ip_port = need_ip || @packed.unpack1("n", offset: 2)
  def ip_unpack = [ip_address, ip_port]
  def getnameinfo(flags = 0) = Socket.getnameinfo(@packed, flags)
  def ipv4_loopback? = ipv4? && @packed.getbyte(4) == 127
  def ipv4_multicast? = ipv4? && @packed.getbyte(4) >> 4 == 14
  def ipv4_private? = ipv4? && ip_address.match?(/\A(?:10|192\.168|172\.(?:1[6-9]|2\d|3[01]))\./)
  def ipv6_loopback? = ipv6? && ip_address == "::1"
  def ipv6_unspecified? = ipv6? && ip_address == "::"
  def ipv6_multicast? = ipv6? && @packed.getbyte(8) == 255
  def ipv6_linklocal? = ipv6? && @packed.unpack1("n", offset: 8) >> 6 == 0x3fa
  def ipv6_sitelocal? = ipv6? && @packed.unpack1("n", offset: 8) >> 6 == 0x3fb
  def ipv6_unique_local? = ipv6? && @packed.getbyte(8) >> 1 == 0x7e
  def ipv6_v4mapped? = ipv6? && @packed[8, 12].unpack("N3") == [0, 0, 0xffff]
  def ipv6_to_ipv4 = (Addrinfo.ip(@packed[20, 4].bytes.join(".")) if ipv6_v4mapped?)
  def marshal_dump = [@packed, @pfamily, @socktype, @protocol]
  def marshal_load(fields) = initialize(*fields)

  def unix_path
    raise SocketError, "need AF_UNIX address" unless unix?
    @packed.getbyte(2) == 0 && @packed.bytesize < 110 ? @packed[2..] : @packed.unpack1("Z*", offset: 2)
  end

  def inspect_sockaddr
    return unix_path.empty? ? "empty-path-AF_UNIX-sockaddr" : unix_path.start_with?("/") ? unix_path : "UNIX #{unix_path}" if unix?
    return @packed.empty? ? "empty-sockaddr" : "UNSPEC" unless ip?
    ip_port == 0 ? ip_address : "#{ipv6? ? "[#{ip_address}]" : ip_address}:#{ip_port}"
  end

  def inspect
    kinds = ip? ? %w[TCP UDP] : []
    kind = { Socket::SOCK_STREAM => kinds[0] || "SOCK_STREAM", Socket::SOCK_DGRAM => kinds[1] || "SOCK_DGRAM", Socket::SOCK_RAW => "SOCK_RAW" }
    "#<Addrinfo: #{[inspect_sockaddr, kind[@socktype], ("(#{@name})" if @name && @name != ip_address)].compact.join(" ")}>"
  end

  def family_addrinfo(*place)
    return place[0] if Addrinfo === place[0]
    unix? ? Addrinfo.unix(*place, @socktype) : Addrinfo.getaddrinfo(*place, @pfamily, @socktype, @protocol)[0]
  end

  def connect(timeout: nil, &) = connect_from(nil, timeout:, &)
  def connect_to(*place, timeout: nil, &) = family_addrinfo(*place).connect_from(self, timeout:, &)
  def bind(&) = prepared(->(socket) { claim(socket) }, &)
  def listen(backlog = Socket::SOMAXCONN, &) = prepared(->(socket) { claim(socket) && socket.listen(backlog) }, &)

  def connect_from(*place, timeout: nil, &)
    reach = lambda do |socket|
      socket.bind(family_addrinfo(*place)) unless place == [nil]
      socket.__send__(:connect_to, self, nil, timeout)
    end
    prepared(reach, &)
  end

  private def named(name) = tap { @name = name }
  private def need_ip = (raise SocketError, "need IPv4 or IPv6 address" unless ip?)

  private def claim(socket)
    socket.ipv6only! if ipv6?
    socket.setsockopt(:SOCKET, :REUSEADDR, true)
    socket.bind(self)
  end

  private def prepared(setup, &)
    socket = Socket.new(@pfamily, @socktype, @protocol)
    socket.__send__(:or_close) { setup.(socket) }
    Support.lend(socket, socket, &)
  end

  # The form that `addr` and `recvfrom` give.
  private def listed(looks_up)
    return ["AF_UNIX", unix_path] if unix?
    [ipv6? ? "AF_INET6" : "AF_INET", ip_port, looks_up ? getnameinfo(Socket::NI_NUMERICSERV)[0] : ip_address, ip_address]
  end
end
