# A server on the loopback address, whose block answers each request.
require "socket"

class Loopback
  Request = Struct.new(:line, :fields, :body, :connection) do
    def path = line.split[1]
  end

  attr_reader :requests

  def initialize(tls_context = nil, &answer)
    @listener = TCPServer.new("127.0.0.1", 0)
    @requests = []
    @answer = answer
    Thread.new do
      (1..).each { |number| Thread.new(@listener.accept) { |socket| serve(socket, number, tls_context) } }
    end
  end

  def port = @listener.addr[1]
  def self.reply(body, fields = "") = "HTTP/1.1 200 OK\r\n#{fields}Content-Length: #{body.bytesize}\r\n\r\n".b + body.b

  private

  def serve(socket, number, tls_context)
    socket = OpenSSL::SSL::SSLSocket.new(socket, tls_context).tap { |tls| tls.sync_close = true }.accept if tls_context
    while (head = socket.gets("\r\n\r\n"))
      line, *fields = head.split("\r\n")
      fields = fields.to_h { |field| field.split(": ", 2) }
      body = fields["Transfer-Encoding"] ? socket.gets("\r\n0\r\n\r\n") : socket.read(fields["Content-Length"].to_i)
      @requests << Request.new(line, fields, body, number)
      break if @answer.call(@requests.last, socket) == :close
    end
  rescue StandardError
    nil
  ensure
    socket.close
  end
end
