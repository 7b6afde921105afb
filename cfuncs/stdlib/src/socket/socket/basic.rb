# builtin: true

# What all sockets can do.
class BasicSocket
  @__is_numeric = true

  class << self
    def do_not_reverse_lookup = equal?(BasicSocket) ? @__is_numeric : BasicSocket.do_not_reverse_lookup

    def do_not_reverse_lookup=(flag)
      BasicSocket.instance_exec { @__is_numeric = flag ? true : false }
    end

    def for_fd(descriptor) = allocate.__send__(:own, descriptor)
  end

  def do_not_reverse_lookup = @__is_numeric

  def do_not_reverse_lookup=(flag)
    @__is_numeric = flag ? true : false
  end

  def getsockname = name_of_end(false, "getsockname(2)")
  def getpeername = name_of_end(true, "getpeername(2)")
  def local_address = address_of(getsockname)
  def remote_address = address_of(getpeername)
  def getpeereid = raw_option(Socket::SOL_SOCKET, Socket::SO_PEERCRED).unpack("x4II")
  def recv(most, flags = 0, buffer = nil) = received(most, flags, buffer, :wait) { |data, _| data }
  def close_read = half_close(Socket::SHUT_RD, false, __writes?)
  def close_write = half_close(Socket::SHUT_WR, __reads?, false)

  def recv_nonblock(most, flags = 0, buffer = nil, exception: true)
    received(most, flags, buffer, exception) { |data, _| data }
  end

  def connect_address
    own = local_address
    raise SocketError, "unbound IP socket" if own.ip? && own.ip_port == 0
    raise SocketError, "unbound Unix socket" if own.unix? && own.unix_path.empty?

    loopback = own.ip? && { "0.0.0.0" => "127.0.0.1", "::" => "::1", "::ffff:0.0.0.0" => "::1" }[own.ip_address]
    loopback ? Addrinfo.new(Socket.sockaddr_in(own.ip_port, loopback), own.pfamily, own.socktype, own.protocol) : own
  end

  def shutdown(how = nil)
    how = Support.number(how || Socket::SHUT_RDWR, %w[SHUT], "how argument")
    raise ArgumentError, "'how' should be either :SHUT_RD, :SHUT_WR, :SHUT_RDWR" unless how.between?(0, 2)

    Support.checked(__net_shutdown(__fileno, how), "shutdown(2)")
  end

  def getsockopt(level, name)
    level = Support.level(own = family, level)
    name = Support.option(own, level, name)
    Socket::Option.new(own, level, name, raw_option(level, name))
  end

  def setsockopt(*arguments)
    level, name, value = option_parts(arguments)
    unless Integer === level && Integer === name
      level = Support.level(own = family, level)
      name = Support.option(own, level, name)
    end
    value = value ? 1 : 0 if [true, false].include?(value)
    data = Integer === value ? [__as_int(value)].pack("i") : value
    Support.checked(__net_set_option(__fileno, level, name, data), "setsockopt(2)")
  end

  def send(data, flags = 0, address = nil)
    to = address ? Support.packed(address) : ""
    data = __as_string(data)
    flags = __as_int(flags)
    while Support.would_block?(outcome = __net_send(__flush.__fileno, data, flags, to))
      break if flags.anybits?(Socket::MSG_DONTWAIT)

      await(WRITABLE)
    end
    Support.checked(outcome, address ? "sendto(2)" : "send(2)")
  end

  private

  def open_as(family, type, protocol) = own(Support.checked(__net_socket(family, type, protocol), "socket(2)"))
  def await(events, seconds = timeout) = __ready(events, seconds) || __time_out
  def family = getsockname.unpack1("S")
  def kind = raw_option(Socket::SOL_SOCKET, Socket::SO_TYPE).unpack1("i")
  def address_of(packed) = Addrinfo.new(packed, packed.unpack1("S"), kind)
  def start_listening(backlog) = Support.checked(__net_listen(__fileno, backlog), "listen(2)")
  def step(call, address, place) = "#{call}(2) for #{place || Addrinfo.new(Support.packed(address)).inspect_sockaddr}"
  def refuse_wait(call, raises) = raises ? raise(EAGAINWaitReadable, "#{call}(2) would block") : :wait_readable
  def filled(buffer, data) = buffer ? buffer.replace(data.force_encoding(buffer.encoding)) : data

  def own(descriptor)
    __adopt(descriptor, RDWR)
    __binmode
    self.sync = true
    @__is_numeric = BasicSocket.do_not_reverse_lookup
    self
  end

  def name_of_end(is_peer, step)
    outcome, name = __net_name(__fileno, is_peer)
    Support.checked(outcome, step) && name
  end

  def raw_option(level, name)
    outcome, data = __net_option(__fileno, level, name)
    Support.checked(outcome, "getsockopt(2)") && data
  end

  def option_parts(arguments)
    case arguments
    in [Socket::Option => option] then [option.level, option.optname, option.data]
    in [_] then raise TypeError, "wrong number of arguments (given 1, expected 3)"
    in [_, _, _] then arguments
    else raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 3)"
    end
  end

  def bind_to(address, place)
    outcome = __net_bind(__fileno, Support.packed(address))
    outcome < 0 ? Support.checked(outcome, step("bind", address, place)) : 0
  end

  def connect_to(address, place, seconds)
    packed = Support.packed(address)
    # A UNIX server whose queue is full cannot be waited for.
    sleep(0.001) while Support.would_block?(outcome = __net_connect(__fileno, packed)) && family == Socket::AF_UNIX
    if outcome == -Errno::EINPROGRESS::Errno
      __ready(WRITABLE, seconds) or raise IO::TimeoutError, "Connect timed out!"
      outcome = -raw_option(Socket::SOL_SOCKET, Socket::SO_ERROR).unpack1("i")
    end
    outcome < 0 ? Support.checked(outcome, step("connect", address, place)) : 0
  end

  def or_close
    is_done = false
    yield.tap { is_done = true }
  ensure
    close unless is_done
  end

  def half_close(how, reads, writes)
    __net_shutdown(__flush.__fileno, how)
    reads || writes ? __set_access(reads, writes) : close
    nil
  end

  # `mode` is `:wait`, or whether to raise instead of waiting. Without a class, the descriptor stays a number.
  def accepted(type, mode)
    while true
      outcome, peer = __net_accept(__fileno)
      break unless Support.would_block?(outcome) || outcome == -Errno::ECONNABORTED::Errno
      return refuse_wait("accept", mode) unless mode == :wait

      await(READABLE)
    end
    Support.checked(outcome, "accept(2)")
    socket = type ? type.for_fd(outcome) : outcome
    Socket === self ? [socket, address_of(peer)] : socket
  end

  # Gives nil at the end of a stream.
  def received(most, flags, buffer, mode)
    most = __as_int(most)
    flags = __as_int(flags || 0)
    raise ArgumentError, "negative string size (or size too big)" if most < 0
    raise IOError, "recv for buffered IO" if __buffered?

    data = "".b
    while true
      outcome, part, sender = __net_receive(__for_reading, most - data.bytesize, flags)
      unless Support.would_block?(outcome) && (mode != :wait || flags.nobits?(Socket::MSG_DONTWAIT))
        data << part if Support.checked(outcome, "recvfrom(2)")
        break unless mode == :wait && outcome > 0 && data.bytesize < most && wants_all?(flags)
      end
      return refuse_wait("recvfrom", mode) unless mode == :wait

      await(READABLE)
    end
    yield filled(buffer, data), sender unless data.empty? && most > 0 && kind == Socket::SOCK_STREAM
  end

  def wants_all?(flags)
    flags & (Socket::MSG_WAITALL | Socket::MSG_PEEK) == Socket::MSG_WAITALL && kind == Socket::SOCK_STREAM
  end
end
