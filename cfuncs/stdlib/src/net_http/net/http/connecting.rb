module Net
  # Opening the connection: to the server or to a proxy, and with TLS if that is asked for.
  class HTTP
    # Each is a setting of `OpenSSL::SSL::SSLContext`, and an attribute here.
    SSL_ATTRIBUTES = %i[ca_file ca_path cert cert_store ciphers extra_chain_cert key ssl_timeout ssl_version min_version
                        max_version verify_callback verify_depth verify_mode verify_hostname].freeze

    attr_accessor(*SSL_ATTRIBUTES)
    attr_writer :proxy_address, :proxy_port, :proxy_user, :proxy_pass, :proxy_from_env, :proxy_use_ssl

    def use_ssl? = @use_ssl

    def use_ssl=(flag)
      wanted = flag ? true : false
      raise IOError, "use_ssl value changed, but session already started" if started? && use_ssl? != wanted

      @use_ssl = wanted
    end

    def peer_cert = (@wire.io.peer_cert if use_ssl? && @wire)
    def proxy? = !proxy_address.nil?
    def proxy_from_env? = @proxy_from_env
    def proxy_address = @proxy_from_env ? proxy_uri&.hostname : @proxy_address
    def proxy_port = @proxy_from_env ? proxy_uri&.port : @proxy_port
    def proxy_user = @proxy_from_env ? proxy_uri&.decoded_user : @proxy_user
    def proxy_pass = @proxy_from_env ? proxy_uri&.decoded_password : @proxy_pass

    def proxy_uri
      return @proxy_uri if defined?(@proxy_uri)

      @proxy_uri = URI::HTTP.new("http", nil, address, port, nil, "/", nil, nil, nil).find_proxy
    end

    private

    def connect
      socket = open_socket(*(proxy? ? [proxy_address, proxy_port] : [@ipaddr || address, port]))
      socket = secure(socket, proxy_address, {}) if proxy? && @proxy_use_ssl
      if use_ssl?
        open_tunnel(socket) if proxy?
        socket = secure(socket, address, SSL_ATTRIBUTES.to_h { |name| [name, public_send(name)] }.compact)
      end
      @wire = HTTPWire.new(socket, self, @log)
      @idle_since = nil
    ensure
      socket&.close unless @wire&.io.equal?(socket)
    end

    def open_socket(host, port)
      socket = Timeout.timeout(open_timeout, OpenTimeout) { TCPSocket.new(host, port, local_host, local_port) }
      socket.setsockopt(Socket::IPPROTO_TCP, Socket::TCP_NODELAY, 1)
      socket
    rescue SystemCallError, SocketError, OpenTimeout => error
      raise error.exception("Failed to open TCP connection to #{host}:#{port} (#{error.message})")
    end

    def open_tunnel(socket)
      wire = HTTPWire.new(socket, self, @log)
      request = HTTPGenericRequest.new("CONNECT", false, false, "#{bracketed_address}:#{port}")
      request["host"] = request.path
      request.proxy_basic_auth(proxy_user, proxy_pass) if proxy_user
      request.write_to(wire, request.path)
      HTTPResponse.read_new(wire).value
    end

    # The certificate and its names are checked, unless the settings say not to.
    def secure(socket, host, settings)
      context = OpenSSL::SSL::SSLContext.new
      checks_name = settings.fetch(:verify_hostname, true)
      is_address = host.match?(/:|\A[\d.]+\z/)
      context.set_params(settings)
      context.verify_hostname = false if is_address
      tls = OpenSSL::SSL::SSLSocket.new(socket, context)
      tls.sync_close = true
      tls.hostname = host unless is_address
      HTTPWire.new(tls, self, nil).patiently(open_timeout, OpenTimeout) { tls.connect_nonblock(exception: false) }
      tls.post_connection_check(host) if checks_name && context.verify_mode != OpenSSL::SSL::VERIFY_NONE
      tls
    end

    def bracketed_address = address.include?(":") ? "[#{address}]" : address

    def authority
      default_port = use_ssl? ? 443 : 80
      port == default_port ? bracketed_address : "#{bracketed_address}:#{port}"
    end
  end
end
