# builtin: true

# TCP, UDP and UNIX sockets. Every descriptor is non-blocking, and waits go through the scheduler.
class SocketError < StandardError; end
class BasicSocket < IO; end

class Socket < BasicSocket
  module Constants
    __net_constants.each do |name, number|
      const_set(name, number)
      Socket.const_set(name, number)
    end
  end

  class ResolutionError < SocketError
    attr_reader :error_code
  end

  autoload :AncillaryData, "socket/ancillary_data"
  autoload :Ifaddr, "socket/ifaddr"
end

require "socket/support"
require "socket/option"
require "socket/addrinfo"
require "socket/basic"
require "socket/messages"
require "socket/kinds"
require "socket/lookup"
require "socket/servers"

class Socket
  @__tcp_fast_fallback = true

  class << self
    def pair(family = :UNIX, type = :STREAM, protocol = 0, &)
      ends = __net_pair(Support.family(family), Support.type(type), protocol || 0).map { |fd| for_fd(fd) }
      Support.lend(ends, ends, &)
    end
    alias socketpair pair

    def unix(path, &) = Addrinfo.unix(path).connect(&)

    # A host's addresses are always tried in turn, so this and `fast_fallback` change nothing.
    def tcp_fast_fallback = Socket.__send__(:fast_fallback)

    def tcp_fast_fallback=(flag)
      Socket.__send__(:fast_fallback=, flag ? true : false)
    end

    def tcp(host, port, local_host = nil, local_port = nil, **limits, &)
      socket = Support.reach(host, port, **limits) do |address, seconds|
        local = Support.local_address(local_host, local_port, address)
        local ? address.connect_from(local, timeout: seconds) : address.connect(timeout: seconds)
      end
      Support.lend([socket], socket, &)
    end

    private

    def fast_fallback = @__tcp_fast_fallback

    def fast_fallback=(flag)
      @__tcp_fast_fallback = flag
    end
  end

  def initialize(family, type = :STREAM, protocol = 0)
    open_as(Support.family(family), Support.type(type || :STREAM), protocol || 0)
  end

  def bind(address) = bind_to(address, nil)
  def connect(address) = connect_to(address, nil, timeout)
  def listen(backlog) = start_listening(backlog)
  def accept = accepted(Socket, :wait)
  def accept_nonblock(exception: true) = accepted(Socket, exception)
  def sysaccept = accepted(nil, :wait)
  def recvfrom(most, flags = 0) = received(most, flags, nil, :wait) { |data, sender| [data, address_of(sender)] }
  def ipv6only! = setsockopt(IPPROTO_IPV6, IPV6_V6ONLY, true)

  def recvfrom_nonblock(most, flags = 0, buffer = nil, exception: true)
    received(most, flags, buffer, exception) { |data, sender| [data, address_of(sender)] }
  end

  def connect_nonblock(address, exception: true)
    outcome = __net_connect(__fileno, Support.packed(address))
    if outcome == -Errno::EINPROGRESS::Errno
      exception ? raise(IO::EINPROGRESSWaitWritable, "connect(2) would block") : :wait_writable
    elsif outcome == 0 || (outcome == -Errno::EISCONN::Errno && !exception)
      0
    else
      Support.checked(outcome, step("connect", address, nil))
    end
  end
end
