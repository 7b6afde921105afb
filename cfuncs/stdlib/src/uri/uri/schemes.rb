module URI
  # What HTTP and WebSockets have in common.
  module Requestable
    def request_uri
      return unless @path

      target = @query ? "#{@path}?#{@query}" : @path.dup
      target.start_with?("/") ? target : "/#{target}"
    end
  end
  private_constant :Requestable

  class HTTP < Generic
    include Requestable

    DEFAULT_PORT = 80
    COMPONENT = %i[scheme userinfo host port path query fragment].freeze

    def authority = port == default_port ? host : "#{host}:#{port}"
    def origin = "#{scheme}://#{authority}"

    private

    def check_host(host)
      super
      raise InvalidComponentError, "bad component(expected host component): #{host}" if host == ""
    end
  end

  class HTTPS < HTTP
    DEFAULT_PORT = 443
  end

  class WS < Generic
    include Requestable

    DEFAULT_PORT = 80
    COMPONENT = %i[scheme userinfo host port path query].freeze
  end

  class WSS < WS
    DEFAULT_PORT = 443
  end

  # It has no user and no port, and its host is empty for this machine.
  class File < Generic
    COMPONENT = %i[scheme host path].freeze

    protected

    def set_host(host) = super(host.nil? || host == "localhost" ? "" : host)
    def set_port(_port) = nil
    def set_userinfo(*) = nil

    private

    def check_user(_user) = raise(InvalidURIError, "cannot set user for file URI")
    def check_password(*) = raise(InvalidURIError, "cannot set password for file URI")
  end

  # Its path starts from the user's folder, so an absolute one is written with `%2F`.
  class FTP < Generic
    DEFAULT_PORT = 21
    COMPONENT = %i[scheme userinfo host port path typecode].freeze
    TYPECODE = %w[a i d].freeze
    TYPECODE_PREFIX = ";type=".freeze

    def self.build(parts)
      named = named_parts(parts)
      super(named.merge(path: "/#{named[:path].to_s.sub(%r{\A/}, "%2F")}")).tap do |uri|
        uri.typecode = named[:typecode] if named[:typecode]
      end
    end

    attr_reader :typecode

    def initialize(scheme, userinfo, host, port, registry, path, *rest)
      raise InvalidURIError unless path

      super(scheme, userinfo, host, port, registry, path.delete_prefix("/"), *rest)
      @path, _, typecode = @path.partition(TYPECODE_PREFIX)
      @typecode = typecode.empty? ? nil : typecode
    end

    def typecode=(code)
      raise InvalidComponentError, "bad typecode(expected a, i, d): #{code}" unless TYPECODE.include?(code)

      @typecode = code
    end

    def path = @path.delete_prefix("/").sub(/\A%2F/, "/")

    protected

    def set_path(path) = super(path && "/#{path.sub(%r{\A/}, "%2F")}")

    private

    def hierarchical_part = @typecode ? super.sub(/(?=\?|\z)/) { "#{TYPECODE_PREFIX}#{@typecode}" } : super
  end

  # Its path is a distinguished name, and its query has four fields between question marks.
  class LDAP < Generic
    DEFAULT_PORT = 389
    COMPONENT = %i[scheme host port dn attributes scope filter extensions].freeze
    SCOPE = [SCOPE_ONE = "one".freeze, SCOPE_SUB = "sub".freeze, SCOPE_BASE = "base".freeze].freeze
    FIELDS = COMPONENT.last(4).freeze
    private_constant :FIELDS

    def self.build(parts)
      named = named_parts(parts)
      super(named.merge(path: "/#{named[:dn]}")).tap do |uri|
        FIELDS.each { |name| uri.public_send(:"#{name}=", named[name]) }
      end
    end

    def initialize(*)
      super
      raise InvalidURIError, "bad LDAP URL" if @fragment || !@path
    end

    def hierarchical? = false
    def dn = @path[1..]

    def dn=(name)
      @path = "/#{name}"
    end

    FIELDS.each_with_index do |name, index|
      define_method(name) { @query.to_s.split("?")[index].then { |field| field unless field == "" } }
      define_method(:"#{name}=") do |value|
        @query = select(*FIELDS).tap { |fields| fields[index] = value }.join("?").sub(/\?+\z/, "")
        @query = nil if @query.empty?
      end
    end
  end

  class LDAPS < LDAP
    DEFAULT_PORT = 636
  end

  { HTTP:, HTTPS:, WS:, WSS:, FILE: File, FTP:, LDAP:, LDAPS: }.each { |scheme, kind| register_scheme(scheme, kind) }
end
