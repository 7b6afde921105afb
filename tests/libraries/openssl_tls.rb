# TLS on loopback: what is accepted, what is refused, and how a connection reads and ends.
require_relative "certificates"
require_relative "show"

SSL = OpenSSL::SSL
ROOT = Certificates.authority("root")
GOOD = Certificates.server(ROOT, "DNS:shop.test,DNS:*.shop.test,IP:127.0.0.1")

def serve(identity, settings, action)
  context = SSL::SSLContext.new.add_certificate(identity.certificate, identity.key)
  settings.each { |name, value| context.public_send("#{name}=", value) }
  listener = TCPServer.new("127.0.0.1", 0)
  thread = Thread.new do
    socket = SSL::SSLServer.new(listener, context).accept
    action.call(socket)
  rescue SSL::SSLError, SystemCallError
    nil
  ensure
    socket&.close
  end
  [listener, thread]
end

ECHO = ->(socket) { socket.each_line { |line| socket.write(line.upcase) } }

def connect(identity = GOOD, host: "shop.test", server: {}, action: ECHO, **params)
  listener, thread = serve(identity, server, action)
  context = SSL::SSLContext.new
  context.set_params(cert_store: Certificates.store(ROOT), **params)
  socket = SSL::SSLSocket.new(TCPSocket.new("127.0.0.1", listener.addr[1]), context, sync_close: true)
  socket.hostname = host
  socket.connect
  block_given? ? yield(socket) : (socket << "hello\n").gets
rescue SSL::SSLError => error
  error.message.split(": ").last.delete_suffix(" or the system clock is incorrect)").delete("()")
ensure
  socket.close
  thread.join
  listener.close
end

puts "-- accepted"
["shop.test", "WWW.shop.test", "127.0.0.1"].each { |host| show { connect(host:) } }
show { connect(max_version: :TLS1_2) { |socket| [socket.ssl_version, socket.peer_cert == GOOD.certificate] } }

puts "-- refused"
["bank.test", "a.b.shop.test", "shop.test.evil.test", "127.0.0.2"].each { |host| show { connect(host:) } }
show { connect(Certificates.server(ROOT, "DNS:shop.test", valid: (Time.now - 90)..(Time.now - 30))) }
show { connect(Certificates.server(ROOT, "DNS:shop.test", valid: (Time.now + 900)..(Time.now + 990))) }
show { connect(Certificates.server(Certificates.authority("stranger"), "DNS:shop.test")) }
show { connect(Certificates.server(Certificates.authority("root"), "DNS:shop.test")) }
show { connect(Certificates.server(nil, "DNS:shop.test")) }
show { connect(cert_store: nil) }
show { connect(verify_callback: ->(_, _) { "truthy is not true" }) }
show { connect { |socket| socket.post_connection_check("bank.test") } }

puts "-- callbacks"
OTHER = Certificates.server(ROOT, "DNS:other.test", serial: 7)
by_name = proc { SSL::SSLContext.new.add_certificate(OTHER.certificate, OTHER.key) }
show { connect(host: "other.test", server: { servername_cb: by_name }) { |socket| socket.peer_cert.serial.to_i } }
show { connect(alpn_protocols: %w[h2 http/1.1], server: { alpn_select_cb: :last.to_proc }, &:alpn_protocol) }
demanding = { verify_mode: SSL::VERIFY_PEER | SSL::VERIFY_FAIL_IF_NO_PEER_CERT, cert_store: Certificates.store(ROOT) }
tell_serial = ->(socket) { socket.print(socket.peer_cert.serial) }
show { connect(server: demanding, action: tell_serial, cert: OTHER.certificate, key: OTHER.key, &:read) }

puts "-- reading"
show { connect(action: ->(socket) { socket.write("ab" * 50_000) }) { |socket| socket.read.bytesize } }
show { connect { |socket| socket.read_nonblock(1, exception: false) } }
show { connect { |socket| socket.tap { socket.timeout = 0.01 }.gets } }
show { connect(action: ->(socket) { socket.to_io.close if socket.gets }) }
