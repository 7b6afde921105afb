# Passing descriptors and other control data, and the corners of addresses and options.
require "socket"
require_relative "show"

puts "-- descriptors"
left, right = UNIXSocket.pair
IO.pipe do |reader, writer|
  left.send_io(writer)
  right.recv_io.tap { |copy| p copy.class, copy.close_on_exec? }.tap { |copy| copy.puts("through the copy") }.close
  show { reader.gets }

  left.sendmsg("both", 0, nil, Socket::AncillaryData.unix_rights(reader, left))
  text, _, _, rights = right.recvmsg(scm_rights: true)
  show { [text, rights.cmsg_is?(:SOCKET, :RIGHTS), rights.unix_rights.map(&:class)] }
  writer.puts("to the copy")
  show { rights.unix_rights[0].gets }
  rights.unix_rights.each(&:close)

  # What is not asked for is closed, so the pipe ends.
  left.sendmsg("unwanted", 0, nil, Socket::AncillaryData.unix_rights(writer))
  writer.close
  show { [right.recvmsg[3].unix_rights, reader.read] }
end
show { left.send_io("text") }
show { right.recvmsg_nonblock(exception: false) }
left.close
show { right.recvmsg }

puts "-- datagrams"
UNIXSocket.pair(:DGRAM) do |sender, receiver|
  [100_000, 0].each { |size| show { [sender.sendmsg("d" * size), receiver.recvmsg[0].size] } }
  sender.sendmsg("truncated")
  show { receiver.recvmsg(5).then { |data, _, flags| [data, flags.anybits?(Socket::MSG_TRUNC)] } }
end
Socket.udp_server_sockets("127.0.0.1", 0) do |servers|
  servers[0].setsockopt(:SOCKET, :TIMESTAMP, true)
  servers[0].local_address.connect do |client|
    2.times { client.write("ping") }
    show { servers[0].recvmsg[3].timestamp.class }
    Socket.udp_server_loop_on(servers) { |message, source| break source.reply(message.upcase) }
    show { client.recv(9) }
  end
end

puts "-- options"
show { Socket::Option.linger(true, 3) }
show { [Socket::Option.int(:INET, :TCP, :NODELAY, 1), Socket::Option.new(:UNIX, 99, 98, "ab")] }
show { right.getsockopt(:SOCKET, :TYPE) }
show { Socket::Option.bool(:INET, :SOCKET, :KEEPALIVE, true).linger }
show { right.setsockopt(:TCP, :NODELAY, true) }
show { right.getsockopt(:SOCKET, :NOTHING) }
show { Socket::AncillaryData.int(:INET, :IP, :TTL, 9) }
show { Socket::AncillaryData.ip_pktinfo(Addrinfo.ip("127.0.0.2"), 0).ip_pktinfo }

puts "-- addresses"
show { Addrinfo.new(["AF_INET", 80, "name", "127.0.0.1"]) }
show { Addrinfo.new(Socket.sockaddr_in(80, "::1"), :INET, :DGRAM, Socket::IPPROTO_TCP) }
show { [Addrinfo.unix("relative"), Addrinfo.unix("\0abstract"), Addrinfo.unix("/absolute", :DGRAM)] }
show { Addrinfo.tcp("::1", 80).marshal_dump }
show { Marshal.load(Marshal.dump([Addrinfo.udp("127.0.0.1", 53), Addrinfo.unix("/path")])) }
show { %w[ff02::1 ::1.2.3.4 ::1].map { |text| Addrinfo.ip(text).then { [_1.ipv6_mc_linklocal?, _1.ipv6_to_ipv4] } } }
show { Addrinfo.tcp("127.0.0.1", 80).family_addrinfo("127.0.0.1") }
show { Addrinfo.getaddrinfo("name", 80, nil, nil, nil, Socket::AI_NUMERICHOST) }
show { Socket.unpack_sockaddr_in(Socket.sockaddr_un("/path")) }
show { Socket.getifaddrs.find { |found| found.addr&.ipv4_loopback? }.netmask }
