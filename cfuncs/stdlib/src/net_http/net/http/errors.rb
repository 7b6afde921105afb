require "timeout"

module Net
  # The other protocols, such as `net/smtp`, share these.
  class ProtocolError < StandardError; end
  %i[Syntax Fatal Unknown Server Auth Command Retriable].each do |kind|
    const_set(:"Proto#{kind}Error", Class.new(ProtocolError)) unless const_defined?(:"Proto#{kind}Error")
  end

  class OpenTimeout < Timeout::Error; end

  # A timeout that names its socket.
  module SocketTimeout
    attr_reader :io

    def initialize(io = nil)
      @io = io
      super(io ? "#{self.class} with #{io.inspect}" : self.class.name)
    end
  end
  private_constant :SocketTimeout

  class ReadTimeout < Timeout::Error
    include SocketTimeout
  end

  class WriteTimeout < Timeout::Error
    include SocketTimeout
  end

  class HTTPBadResponse < StandardError; end
  class HTTPHeaderSyntaxError < StandardError; end

  # What `HTTPResponse#value` raises.
  module HTTPExceptions
    attr_reader :response
    alias data response

    def initialize(message, response)
      super(message)
      @response = response
    end
  end

  class HTTPError < ProtocolError; end
  class HTTPRetriableError < ProtoRetriableError; end
  class HTTPClientException < ProtoServerError; end
  class HTTPFatalError < ProtoFatalError; end
  [HTTPError, HTTPRetriableError, HTTPClientException, HTTPFatalError].each { |error| error.include(HTTPExceptions) }
end
