require "socket"
require "timeout"
require "tmpdir"

def failure
  yield
rescue StandardError => error
  [error.class, error.message.sub(/port \d+/, "port N")]
end

server = TCPServer.new("127.0.0.1", 0)
port = server.addr[1]
p server.addr.values_at(0, 2, 3), server.accept_nonblock(exception: false), failure { server.accept_nonblock }
p failure { TCPServer.new("127.0.0.1", port) }, failure { Timeout.timeout(0.01) { server.accept } }

echo = Thread.new { 3.times { server.accept.then { |peer| peer.write(peer.read.upcase) && peer.close } } }
TCPSocket.open("127.0.0.1", port) do |client|
  client.setsockopt(:TCP, :NODELAY, true)
  p client.getsockopt(:TCP, :NODELAY).bool, client.peeraddr[1] == port, client.read_nonblock(1, exception: false)
  client.puts "one", "two"
  client.close_write
  p client.gets, client.read, client.recv(10), failure { client.write("more") }
end
Socket.tcp("127.0.0.1", port, connect_timeout: 30) do |client|
  client.write("x" * 3_000_000)
  client.shutdown(:WR)
  p client.read.count("X"), client.local_address.ipv4_loopback?
end
Socket.new(:INET, :STREAM).then do |client|
  address = Socket.sockaddr_in(port, "127.0.0.1")
  client.wait_writable if client.connect_nonblock(address, exception: false) == :wait_writable
  p client.send("abc", 0), client.close_write, client.recv(3, Socket::MSG_WAITALL), client.recv(1), client.close
end
echo.join

waiting = Thread.new { failure { server.accept } }
Thread.pass until waiting.stop?
server.close
p waiting.value

# A port that is bound and does not listen.
Addrinfo.tcp("127.0.0.1", 0).bind { |idle| p failure { TCPSocket.new("127.0.0.1", idle.local_address.ip_port) } }

receiver, sender = UDPSocket.new, UDPSocket.new
receiver.bind("127.0.0.1", 0)
p receiver.recvfrom_nonblock(9, exception: false), sender.send("datagram", 0, "127.0.0.1", receiver.addr[1])
p receiver.recvfrom(4).then { |data, from| [data, from[3], from[1] == sender.addr[1]] }

Dir.mktmpdir do |folder|
  UNIXServer.open("#{folder}/s") do |local|
    UNIXSocket.open("#{folder}/s") { it << "hello" }
    p local.accept.read, File.basename(local.path)
  end
end
left, right = UNIXSocket.pair
right.timeout = 0.01
p failure { right.read(1) }[0], left.send("a", 0), right.recvfrom(1)

p Addrinfo.tcp("127.0.0.1", 80), Addrinfo.udp("::1", 53), Addrinfo.unix("/a"), Addrinfo.ip("127.0.0.1").ip_unpack
p Socket.ip_address_list.any?(&:ipv4_loopback?)
p Socket.unpack_sockaddr_in(Socket.sockaddr_in(80, "127.0.0.1")), Socket.getaddrinfo("127.0.0.1", 80, nil, :STREAM)
p failure { Addrinfo.getaddrinfo("not a number", 80, nil, nil, nil, Socket::AI_NUMERICHOST) }, failure { Socket.new(:NONE, :STREAM) }
