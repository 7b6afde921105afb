# builtin: true

# The sockets that are made for one kind of address. None has a descriptor to give to `IO#initialize`.
# rubocop:disable Lint/MissingSuper
class IPSocket < BasicSocket
  def self.getaddress(host) = Addrinfo.ip(host).ip_address

  undef_method :getpeereid

  def addr(reverse_lookup = nil) = listed(getsockname, reverse_lookup)
  def peeraddr(reverse_lookup = nil) = listed(getpeername, reverse_lookup)
  def recvfrom(most, flags = 0) = received(most, flags, nil, :wait) { |data, sender| [data, listed(sender, nil)] }
  def inspect = closed? ? super : "#{super.chop}, #{addr(false).values_at(0, 3, 1).join(", ")}>"

  private

  def place(host, port) = "#{host.inspect} port #{port}"

  def listed(packed, reverse_lookup)
    looks_up = Support.looks_up?(reverse_lookup, do_not_reverse_lookup)
    Addrinfo.new(packed).__send__(:listed, looks_up) unless packed.empty?
  end

  def open_for(address, &)
    open_as(address.afamily, Socket::SOCK_STREAM, 0)
    or_close(&)
  end
end

class TCPSocket < IPSocket
  def self.gethostbyname(host)
    warn("TCPSocket.gethostbyname is deprecated; use Addrinfo.getaddrinfo instead.", uplevel: 0)
    Socket.__send__(:host_entry, host, &:ip_address)
  end

  def initialize(host, port, local_host = nil, local_port = nil, **limits)
    Support.reach(host, port, **limits) do |address, seconds|
      local = Support.local_address(local_host, local_port, address)
      open_for(address) do
        bind_to(local, place(local_host, local_port)) if local
        connect_to(address, place(host, port), seconds)
      end
    end
  end
end

class TCPServer < TCPSocket
  def initialize(host = nil, port) # rubocop:disable Style/OptionalArguments -- the host may be left out
    service = port.nil? || port == "" ? 0 : port
    Support.first_working(Addrinfo.getaddrinfo(host, service, nil, :STREAM, nil, Socket::AI_PASSIVE)) do |address|
      open_for(address) do
        setsockopt(Socket::SOL_SOCKET, Socket::SO_REUSEADDR, true)
        bind_to(address, place(host, port))
        start_listening(Socket::SOMAXCONN)
      end
    end
  end

  def listen(backlog) = start_listening(backlog)
  def accept = accepted(TCPSocket, :wait)
  def accept_nonblock(exception: true) = accepted(TCPSocket, exception)
  def sysaccept = accepted(nil, :wait)
end

class UDPSocket < IPSocket
  def initialize(family = Socket::AF_INET) = open_as(Support.family(family), Socket::SOCK_DGRAM, 0)
  def bind(host, port) = at_first(host, port, Socket::AI_PASSIVE) { |address| bind_to(address, place(host, port)) }
  def connect(host, port) = at_first(host, port, 0) { |address| connect_to(address, place(host, port), nil) }
  def send(data, flags = 0, *to) = to.size == 2 ? at_first(*to, 0) { |address| super(data, flags, address) } : super

  def recvfrom_nonblock(most, flags = 0, buffer = nil, exception: true)
    received(most, flags, buffer, exception) { |data, sender| [data, listed(sender, nil)] }
  end

  private

  def at_first(host, port, flags, &)
    Support.first_working(Addrinfo.getaddrinfo(host, port || 0, family, Socket::SOCK_DGRAM, nil, host ? flags : 0), &)
  end
end

class UNIXSocket < BasicSocket
  class << self
    def pair(type = Socket::SOCK_STREAM, protocol = 0, &)
      ends = __net_pair(Socket::AF_UNIX, Support.type(type), protocol || 0).map { |descriptor| for_fd(descriptor) }
      Support.lend(ends, ends, &)
    end
    alias socketpair pair
  end

  def initialize(path) = open_at(path) { |address, name| connect_to(address, name, nil) }
  def path = local_address.unix_path
  def addr = ["AF_UNIX", path]
  def peeraddr = ["AF_UNIX", remote_address.unix_path]

  def recvfrom(most, flags = 0, buffer = nil)
    received(most, flags, buffer, :wait) do |data, sender|
      [data, ["AF_UNIX", sender.empty? ? "" : Addrinfo.new(sender).unix_path]]
    end
  end

  def send_io(stream)
    number = Integer === stream ? stream : (stream.fileno if !(IO === stream) && stream.respond_to?(:fileno))
    raise TypeError, "neither IO nor file descriptor" unless number || IO === stream

    rights = number ? [:SOCKET, :RIGHTS, [number].pack("i")] : Socket::AncillaryData.unix_rights(stream)
    sendmsg("\0", 0, nil, rights)
    nil
  end

  # Without a class, the descriptor stays a number.
  def recv_io(type = IO, mode = nil)
    *, controls = next_message(1, 0, nil, :wait)
    controls.select! { |level, kind| level == Socket::SOL_SOCKET && kind == Socket::SCM_RIGHTS }
    descriptors = controls.flat_map { |_, _, data| data.unpack("i*") }
    unless descriptors.size == 1
      descriptors.each { |descriptor| IO.for_fd(descriptor).close }
      raise SocketError, "file descriptor was not passed"
    end
    type ? type.for_fd(descriptors[0], *mode) : descriptors[0]
  end

  private

  def open_at(path)
    path = File.path(path) unless String === path && path.start_with?("\0")
    address = Socket.sockaddr_un(path)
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
# rubocop:enable Lint/MissingSuper
