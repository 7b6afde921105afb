require "socket"
require "uri"
require_relative "http/errors"
require_relative "http/header"
require_relative "http/wire"

autoload :OpenSSL, "openssl"
autoload :Zlib, "zlib"

module Net
  class Protocol; end

  # A client of HTTP/1.1. Between `start` and `finish` it keeps its connection for as long as the server does.
  class HTTP < Protocol
    VERSION = "0.9.1".freeze
    HTTPVersion = "1.1".freeze # rubocop:disable Naming/ConstantName

    # Sending one of these twice does no harm, so it is sent again if the connection fails.
    IDEMPOTENT = %w[GET HEAD PUT DELETE OPTIONS TRACE].freeze
    BROKEN_CONNECTION = [IOError, Timeout::Error, Errno::ECONNRESET, Errno::ECONNABORTED, Errno::EPIPE,
                         Errno::ETIMEDOUT].freeze
    DEFAULTS = {
      open_timeout: 60, read_timeout: 60, write_timeout: 60, keep_alive_timeout: 2, continue_timeout: nil,
      max_retries: 1, response_body_encoding: false, ignore_eof: true, close_on_empty_response: false,
      local_host: nil, local_port: nil
    }.freeze
    private_constant :IDEMPOTENT, :BROKEN_CONNECTION, :DEFAULTS

    class << self
      attr_accessor :default_configuration

      def default_port = 80
      alias http_default_port default_port
      def https_default_port = 443

      # After the address may come the port, the proxy's arguments as for `new`, and a Hash of attributes.
      def start(address, *arguments, &)
        settings = Hash === arguments.last ? arguments.pop : {}
        port, *proxy = arguments
        http = new(address, port || (https_default_port if settings[:use_ssl]), *proxy)
        settings.each { |name, value| http.public_send(:"#{name}=", value) if http.respond_to?(:"#{name}=") }
        http.start(&)
      end

      # A class whose objects use a proxy.
      def Proxy(*proxy) # rubocop:disable Naming/MethodName
        Class.new(self) { define_method(:initialize) { |address, port = nil, *| super(address, port, *proxy) } }
      end
    end

    attr_reader :address, :port
    attr_writer :ipaddr
    attr_accessor(*DEFAULTS.keys)

    def initialize(address, port = nil, proxy_address = :ENV, proxy_port = nil, proxy_user = nil, proxy_pass = nil,
                   no_proxy = nil, proxy_use_ssl = nil)
      super()
      @address = address
      @port = port || HTTP.default_port
      @is_started = @use_ssl = false
      DEFAULTS.merge(HTTP.default_configuration || {}).slice(*DEFAULTS.keys).each do |name, value|
        instance_variable_set(:"@#{name}", value)
      end
      @proxy_from_env = proxy_address == :ENV
      return if @proxy_from_env || !proxy_address
      return if no_proxy && !URI::Generic.use_proxy?(address, address, @port, no_proxy)

      @proxy_address = proxy_address
      @proxy_port = proxy_port || HTTP.default_port
      @proxy_user = proxy_user
      @proxy_pass = proxy_pass
      @proxy_use_ssl = proxy_use_ssl
    end

    def inspect = "#<#{self.class} #{address}:#{port} open=#{started?}>"
    def started? = @is_started
    alias active? started?
    def ipaddr = @wire ? @wire.io.to_io.peeraddr[3] : @ipaddr
    def set_debug_output(output) = @log = output

    def start
      raise IOError, "HTTP session already opened" if started?

      connect
      @is_started = true
      return self unless block_given?

      begin
        yield self
      ensure
        finish if started?
      end
    end

    def finish
      raise IOError, "HTTP session not yet started" unless started?

      @is_started = false
      @wire.close
      @wire = nil
    end

    # The block gets the response before its body is read.
    def request(request, body = nil, &block)
      if body && (request.body || request.body_stream)
        raise ArgumentError, "both of body argument and HTTPRequest#body set"
      end

      request.body = body if body
      return exchange(request, &block) if started?

      request["connection"] ||= "close"
      start { exchange(request, &block) }
    end

    private

    def exchange(request)
      response = send_until_answered(request) do |answer|
        next if block_given?

        answer.reading_body(@wire, request.response_body_permitted?) { nil }
      end
      response.reading_body(@wire, request.response_body_permitted?) { yield response } if block_given?
      is_reusable = keeps_alive?(request, response)
      @idle_since = Process.clock_gettime(Process::CLOCK_MONOTONIC)
      response
    ensure
      @wire&.close unless is_reusable
    end

    def send_until_answered(request, &block)
      attempts = 0
      begin
        reconnect if stale?
        send_once(request).tap(&block)
      rescue *BROKEN_CONNECTION, *(OpenSSL::SSL::SSLError if use_ssl?) => error
        @wire.close
        may_repeat = IDEMPOTENT.include?(request.method) && !request.body_stream && !(OpenTimeout === error)
        may_repeat && (attempts += 1) <= max_retries ? retry : raise
      end
    end

    def stale?
      return true if @wire.closed?
      return false unless @idle_since

      Process.clock_gettime(Process::CLOCK_MONOTONIC) - @idle_since > keep_alive_timeout || @wire.spoiled?
    end

    def reconnect
      @wire.close
      connect
    end

    def send_once(request)
      request["host"] ||= authority
      is_forwarded = proxy? && !use_ssl?
      request.proxy_basic_auth(proxy_user, proxy_pass) if is_forwarded && proxy_user
      origin = "http://#{authority}" if is_forwarded && request.path.start_with?("/")
      response = nil
      begin
        request.write_to(@wire, "#{origin}#{request.path}") do
          response = early_answer(request)
          response.nil? || HTTPInformation === response
        end
      rescue Errno::EPIPE
        # A server may answer, and hang up, before it has read everything.
        nil
      end
      response = HTTPResponse.read_new(@wire) while response.nil? || HTTPInformation === response
      prepare(response, request)
    end

    def early_answer(request)
      HTTPResponse.read_new(@wire) if request["expect"]&.casecmp?("100-continue") && @wire.readable?(continue_timeout)
    end

    def prepare(response, request)
      response.uri = request.uri
      response.decode_content = request.decode_content
      response.body_encoding = response_body_encoding
      response.ignore_eof = ignore_eof
      response
    end

    def keeps_alive?(request, response)
      return false if request.connection_close? || (close_on_empty_response && !response.body)

      response.http_version.to_s > "1.0" ? !response.connection_close? : response.connection_keep_alive?
    end
  end
end

require_relative "http/request"
require_relative "http/response"
require_relative "http/connecting"
require_relative "http/shortcuts"
