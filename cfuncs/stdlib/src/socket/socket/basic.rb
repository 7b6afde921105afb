# builtin: true

# What all sockets can do.
class BasicSocket
  Support = Socket::Support
  private_constant :Support

  class << self
    def do_not_reverse_lookup = BasicSocket.instance_variable_get(:@is_numeric)

    def do_not_reverse_lookup=(flag)
      BasicSocket.instance_variable_set(:@is_numeric, !!flag)
    end

    def for_fd(fd) = allocate.__send__(:own, fd)
  end
  self.do_not_reverse_lookup = true

  def do_not_reverse_lookup = @__is_numeric

  def do_not_reverse_lookup=(flag)
    @__is_numeric = !!flag
  end

  def getsockname = __net_name(__fileno, false).then { |outcome, name| Support.checked(outcome, "getsockname(2)") && name }
  def getpeername = __net_name(__fileno, true).then { |outcome, name| Support.checked(outcome, "getpeername(2)") && name }
  def local_address = address_of(getsockname)
  def remote_address = address_of(getpeername)
  def getpeereid = getsockopt(:SOCKET, :PEERCRED).unpack("x4II")
  def recv(most, flags = 0, buffer = nil) = received(most, flags, buffer, :wait) { |data, _| data }
  def recv_nonblock(most, flags = 0, buffer = nil, exception: true) = received(most, flags, buffer, exception) { |data, _| data }
  def close_read = half_close(Socket::SHUT_RD, false, __writes?)
  def close_write = half_close(Socket::SHUT_WR, __reads?, false)

  %i[sendmsg sendmsg_nonblock recvmsg recvmsg_nonblock].each do |name|
    define_method(name) { |*, **| raise NotImplementedError, "BasicSocket##{name} is not implemented" }
  end

  def connect_address
    own = local_address
    raise SocketError, "unbound socket" if own.unix? ? own.unix_path.empty? : own.ip_port == 0
    loopback = own.ip? && { "0.0.0.0" => "127.0.0.1", "::" => "::1" }[own.ip_address]
    loopback ? own.family_addrinfo(loopback, own.ip_port) : own
  end

  def shutdown(how = Socket::SHUT_RDWR)
    how = Support.number(how, "SHUT", "how argument")
    raise ArgumentError, "'how' should be either :SHUT_RD, :SHUT_WR, :SHUT_RDWR" unless how.between?(0, 2)
    Support.checked(__net_shutdown(__fileno, how), "shutdown(2)")
  end

  def getsockopt(level, name)
    name = Support.option(level = Support.level(level), name)
    outcome, data = __net_option(__fileno, level, name)
    Support.checked(outcome, "getsockopt(2)") && Socket::Option.new(getsockname.unpack1("S"), level, name, data)
  end

  def setsockopt(level, name = nil, value = nil)
    level, name, value = level.level, level.optname, level.data if Socket::Option === level
    value = { true => 1, false => 0 }.fetch(value, value)
    name = Support.option(level = Support.level(level), name)
    Support.checked(__net_set_option(__fileno, level, name, Integer === value ? [value].pack("i") : value), "setsockopt(2)")
  end

  def send(data, flags = 0, address = nil)
    to = address ? Support.packed(address) : ""
    while Support.would_block?(outcome = __net_send(__flush.__fileno, data, flags, to))
      break if flags.anybits?(Socket::MSG_DONTWAIT)
      await(WRITABLE)
    end
    Support.checked(outcome, address ? "sendto(2)" : "send(2)")
  end

  private def own(fd)
    __adopt(fd, RDWR)
    __binmode
    self.sync, @__is_numeric = true, BasicSocket.do_not_reverse_lookup
    self
  end

  private def open_as(family, type, protocol) = own(Support.checked(__net_socket(family, type, protocol), "socket(2)"))
  private def await(events, seconds = timeout) = __ready(events, seconds) || __time_out
  private def kind = getsockopt(Socket::SOL_SOCKET, Socket::SO_TYPE).int
  private def address_of(packed) = Addrinfo.new(packed, nil, kind)
  private def start_listening(backlog) = Support.checked(__net_listen(__fileno, backlog), "listen(2)")
  private def step(call, address, place) = "#{call}(2) for #{place || Addrinfo.new(Support.packed(address)).inspect_sockaddr}"
  private def refuse_wait(call, raises) = raises ? raise(EAGAINWaitReadable, "#{call}(2) would block") : :wait_readable

  private def bind_to(address, place)
    outcome = __net_bind(__fileno, Support.packed(address))
    outcome < 0 ? Support.checked(outcome, step("bind", address, place)) : 0
  end

  private def connect_to(address, place, seconds)
    # A UNIX server whose queue is full cannot be waited for.
    sleep(0.001) while Support.would_block?(outcome = __net_connect(__fileno, Support.packed(address))) && getsockname.unpack1("S") == Socket::AF_UNIX
    if outcome == -Errno::EINPROGRESS::Errno
      __ready(WRITABLE, seconds) or raise IO::TimeoutError, "Connect timed out!"
      outcome = -getsockopt(Socket::SOL_SOCKET, Socket::SO_ERROR).int
    end
    outcome < 0 ? Support.checked(outcome, step("connect", address, place)) : 0
  end

  private def or_close
    is_done = false
    yield.tap { is_done = true }
  ensure
    close unless is_done
  end

  private def half_close(how, reads, writes)
    __net_shutdown(__flush.__fileno, how)
    reads || writes ? __set_access(reads, writes) : close
    nil
  end

  # `mode` is `:wait`, or whether to raise instead of waiting. Without a class, the descriptor stays a number.
  private def accepted(type, mode)
    while true
      outcome, peer = __net_accept(__fileno)
      break unless Support.would_block?(outcome) || outcome == -Errno::ECONNABORTED::Errno
      mode == :wait ? await(READABLE) : (return refuse_wait("accept", mode))
    end
    Support.checked(outcome, "accept(2)")
    socket = type ? type.for_fd(outcome) : outcome
    Socket === self ? [socket, address_of(peer)] : socket
  end

  # Gives nil at the end of a stream.
  private def received(most, flags, buffer, mode)
    most, flags = __as_int(most), __as_int(flags || 0)
    raise ArgumentError, "negative string size (or size too big)" if most < 0
    raise IOError, "recv for buffered IO" if __buffered?
    data = "".b
    while true
      outcome, part, sender = __net_receive(__for_reading, most - data.bytesize, flags)
      unless Support.would_block?(outcome) && flags.nobits?(Socket::MSG_DONTWAIT)
        data << part if Support.checked(outcome, "recvfrom(2)")
        wants_all = flags & (Socket::MSG_WAITALL | Socket::MSG_PEEK) == Socket::MSG_WAITALL && kind == Socket::SOCK_STREAM
        break unless wants_all && mode == :wait && outcome > 0 && data.bytesize < most
      end
      mode == :wait ? await(READABLE) : (return refuse_wait("recvfrom", mode))
    end
    yield filled(buffer, data), sender unless data.empty? && most > 0 && kind == Socket::SOCK_STREAM
  end

  private def filled(buffer, data) = buffer ? buffer.replace(data.force_encoding(buffer.encoding)) : data
end
