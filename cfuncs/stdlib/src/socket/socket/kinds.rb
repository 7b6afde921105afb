# builtin: true

# The sockets that are made for one kind of address.
class IPSocket < BasicSocket
  def self.getaddress(host) = Addrinfo.ip(host).ip_address

  def addr(reverse_lookup = nil) = listed(getsockname, reverse_lookup)
  def peeraddr(reverse_lookup = nil) = listed(getpeername, reverse_lookup)
  def recvfrom(most, flags = 0) = received(most, flags, nil, :wait) { |data, sender| [data, listed(sender, nil)] }
  def inspect = closed? ? super : "#{super.chop}, #{addr(false).values_at(0, 3, 1).join(", ")}>"

  private def place(host, port) = "#{host.inspect} port #{port}"

  private def listed(packed, reverse_lookup)
    looks_up = reverse_lookup.nil? ? !do_not_reverse_lookup : [true, :hostname].include?(reverse_lookup)
    Addrinfo.new(packed).__send__(:listed, looks_up) unless packed.empty?
  end

  private def open_first(addresses)
    Support.first_working(addresses) do |address|
      open_as(address.afamily, Socket::SOCK_STREAM, 0)
      or_close { yield address }
    end
  end
end

class TCPSocket < IPSocket
  def initialize(host, port, local_host = nil, local_port = nil, connect_timeout: nil, open_timeout: nil, resolv_timeout: nil, fast_fallback: nil)
    open_first(Addrinfo.getaddrinfo(host, port, nil, :STREAM)) do |address|
      if local_host || local_port
        bind_to(Addrinfo.getaddrinfo(local_host, local_port, address.afamily, :STREAM, nil, Socket::AI_PASSIVE)[0], place(local_host, local_port))
      end
      connect_to(address, place(host, port), connect_timeout || open_timeout)
    end
  end
end

class TCPServer < TCPSocket
  def initialize(host = nil, port)
    open_first(Addrinfo.getaddrinfo(host, port.nil? || port == "" ? 0 : port, nil, :STREAM, nil, Socket::AI_PASSIVE)) do |address|
      setsockopt(:SOCKET, :REUSEADDR, true)
      bind_to(address, place(host, port))
      start_listening(Socket::SOMAXCONN)
    end
  end

  def listen(backlog) = start_listening(backlog)
  def accept = accepted(TCPSocket, :wait)
  def accept_nonblock(exception: true) = accepted(TCPSocket, exception)
  def sysaccept = accepted(nil, :wait)
end

class UDPSocket < IPSocket
  def initialize(family = :INET) = open_as(Support.family(family), Socket::SOCK_DGRAM, 0)
  def bind(host, port) = Support.first_working(addresses(host, port, Socket::AI_PASSIVE)) { bind_to(it, place(host, port)) }
  def connect(host, port) = Support.first_working(addresses(host, port)) { connect_to(it, place(host, port), nil) }
  def send(data, flags = 0, *to) = to.size == 2 ? Support.first_working(addresses(*to)) { super(data, flags, it) } : super

  def recvfrom_nonblock(most, flags = 0, buffer = nil, exception: true)
    received(most, flags, buffer, exception) { |data, sender| [data, listed(sender, nil)] }
  end

  private def addresses(host, port, flags = 0) = Addrinfo.getaddrinfo(host, port || 0, local_address.afamily, :DGRAM, nil, flags)
end

class UNIXSocket < BasicSocket
  class << self
    def pair(type = :STREAM, protocol = 0, &)
      ends = __net_pair(Socket::AF_UNIX, Support.type(type), protocol).map { for_fd(it) }
      Support.lend(*ends, ends, &)
    end
    alias socketpair pair
  end

  def initialize(path) = open_at(path) { |address, name| connect_to(address, name, nil) }
  def path = local_address.unix_path
  def addr = ["AF_UNIX", path]
  def peeraddr = ["AF_UNIX", remote_address.unix_path]
  def recvfrom(most, flags = 0, buffer = nil) = received(most, flags, buffer, :wait) { |data, from| [data, ["AF_UNIX", from[2..].to_s.unpack1("Z*")]] }
  %i[send_io recv_io].each { |name| define_method(name) { |*| raise NotImplementedError, "UNIXSocket##{name} is not implemented" } }

  private def open_at(path)
    address = Socket.sockaddr_un(path = String === path ? path : File.path(path))
    open_as(Socket::AF_UNIX, Socket::SOCK_STREAM, 0)
    or_close { yield address, path }
  end
end

class UNIXServer < UNIXSocket
  def initialize(path) = open_at(path) { |address, name| bind_to(address, name) && start_listening(Socket::SOMAXCONN) }
  def listen(backlog) = start_listening(backlog)
  def accept = accepted(UNIXSocket, :wait)
  def accept_nonblock(exception: true) = accepted(UNIXSocket, exception)
  def sysaccept = accepted(nil, :wait)
end
