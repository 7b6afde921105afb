module URI
  # The proxy that the environment names for a URI.
  class Generic
    # `no_proxy` lists domains, addresses and networks, each perhaps with a port.
    def self.use_proxy?(hostname, address, port, no_proxy)
      dotted = ".#{hostname.downcase}"
      no_proxy.downcase.scan(/([^:,\s]+)(?::(\d+))?/).none? do |entry, only_port|
        next false if only_port && only_port.to_i != port

        is_in_domain = entry.start_with?(".") ? hostname.downcase.end_with?(entry) : dotted.end_with?(".#{entry}")
        is_in_domain || (address && in_network?(entry, address))
      end
    end

    def self.in_network?(network, address)
      require "ipaddr"
      IPAddr.new(network).include?(address)
    rescue IPAddr::Error
      false
    end
    private_class_method :in_network?

    def find_proxy(env = ENV)
      raise BadURIError, "relative URI: #{self}" if relative?

      proxy = proxy_variable(env)
      return if proxy.nil? || proxy.empty?

      address = hostname && own_address
      return if address&.match?(/\A127\.|\A::1\z/)

      exceptions = env["no_proxy"] || env["NO_PROXY"]
      URI.parse(proxy) if !exceptions || Generic.use_proxy?(hostname.to_s, address, port, exceptions)
    end

    private

    # Under CGI, HTTP_PROXY is a header of the request, and so not to be trusted.
    def proxy_variable(env)
      name = "#{scheme}_proxy"
      env[name] || env[name == "http_proxy" && env.include?("REQUEST_METHOD") ? "CGI_HTTP_PROXY" : name.upcase]
    end

    def own_address
      require "socket"
      IPSocket.getaddress(hostname)
    rescue SocketError
      nil
    end
  end
end
