require "net/http"
require "stringio"
require "zlib"
require_relative "loopback"
require_relative "show"

TEXT = "caf\u00e9 au lait\n" * 3000
GZIPPED = Zlib.gzip(TEXT)
CHUNKED = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n".freeze
REPLIES = {
  "/" => Loopback.reply("hello", "Content-Type: text/plain; charset=UTF-8\r\nSet-Cookie: a\r\nSet-Cookie: b\r\n"),
  "/chunked" => "#{CHUNKED}3;note\r\none\r\nA\r\n0123456789\r\n0\r\nTrailer: x\r\n\r\n",
  "/gzip" => Loopback.reply(GZIPPED, "Content-Encoding: gzip\r\n"),
  "/deflate" => Loopback.reply(Zlib.deflate(TEXT), "Content-Encoding: deflate\r\n"),
  "/folded" => Loopback.reply("", "X-Long: one\r\n  two\r\n"),
  "/hints" => "HTTP/1.1 103 Early Hints\r\n\r\n#{Loopback.reply("after hints")}",
  "/none" => "HTTP/1.1 204 No Content\r\n\r\n",
  "/missing" => "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n",
  "/odd" => "HTTP/1.1 299\r\nContent-Length: 0\r\n\r\n"
}.freeze
# After each of these the server hangs up.
LAST_REPLIES = {
  "/short" => "HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nfour",
  "/short_chunk" => "#{CHUNKED}10\r\nfour",
  "/short_gzip" => Loopback.reply(GZIPPED[0, 40], "Content-Encoding: gzip\r\n"),
  "/bad_chunk" => "#{CHUNKED}zz\r\n",
  "/to_the_end" => "HTTP/1.0 200 OK\r\n\r\nall of it",
  "/closing" => Loopback.reply("bye", "Connection: close\r\n"),
  "/garbage" => "SSH-2.0\r\n",
  "/nothing" => ""
}.freeze

server = Loopback.new do |request, socket|
  path = request.path[%r{/\w*\z}]
  next if path == "/slow"

  reply = REPLIES[path] || LAST_REPLIES[path] || Loopback.reply(request.body)
  socket.write(request.line.start_with?("HEAD") ? reply[/.*\r\n\r\n/m] : reply)
  :close if LAST_REPLIES.key?(path)
end
client = ->(**settings, &block) { Net::HTTP.start("127.0.0.1", server.port, nil, **settings, &block) }

client.call do |http|
  response = http.get("/")
  p response, response.body, response.content_type, response.type_params, response.get_fields("set-cookie")
  p http.head("/").body, http.get("/chunked").body, http.get("/folded")["x-long"], http.get("/hints").body
  %w[/gzip /deflate].each { |path| p(http.get(path).then { |got| [got.body == TEXT.b, got["content-encoding"]] }) }
  p http.get("/gzip", "Accept-Encoding" => "gzip").body == GZIPPED
  p http.get("/none").body, http.get("/odd").class
  show { http.get("/missing").value }
  pieces = []
  http.request_get("/chunked") { |streamed| streamed.read_body { |piece| pieces << piece } }
  p pieces.join
  puts "connections: #{server.requests.map(&:connection).uniq.size}"

  p http.post("/echo", "a=1", "Content-Type" => "text/plain").body, server.requests.last.fields.except("Host").sort
  upload = Net::HTTP::Put.new("/echo", "Transfer-Encoding" => "chunked", "Content-Type" => "text/plain")
  upload.body_stream = StringIO.new("streamed")
  upload.basic_auth("me", "secret")
  p http.request(upload).body, server.requests.last.fields["Authorization"]
  form = Net::HTTP::Post.new("/echo")
  form.set_form([%w[a 1], ["f", StringIO.new("data"), { filename: "x.txt" }]], "multipart/form-data", boundary: "B")
  p http.request(form).body
  show { http.get("/", "X-Name" => "a\r\nX-Other: b") }
  show { http.get("/ HTTP/1.1\r\nX-Other: b") }
end

client.call do |http|
  LAST_REPLIES.each_key { |path| show { [path, http.get(path).body] } }
  p http.get("/").body
end
show { client.call(ignore_eof: false) { |http| http.get("/short").body } }
p(client.call(response_body_encoding: true) { |http| http.get("/").body.encoding })

begin
  client.call(read_timeout: 0.05) { |http| http.get("/slow") }
rescue Net::ReadTimeout => error
  p error.class, Timeout::Error === error
end

# A request that may not be repeated is sent once.
server.requests.clear
show { client.call { |http| http.post("/nothing", "x", "Content-Type" => "text/plain") } }
show { client.call { |http| http.get("/nothing") } }
p server.requests.map(&:line)

Net::HTTP.start("far.invalid", 80, "127.0.0.1", server.port, "user", "word") { |http| http.get("/") }
p server.requests.last.line, server.requests.last.fields.values_at("Host", "Proxy-Authorization")
uri = URI("http://127.0.0.1:#{server.port}/echo")
p Net::HTTP.post_form(uri, "q" => "a b", "n" => [1, 2]).body, Net::HTTP.get(uri.merge("/"))
