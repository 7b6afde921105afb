module URI
  # A URI of any scheme. Each part has a writer that checks it, and a `set_` method for subclasses that does not.
  # The variables have CRuby's names, so that dumps of either load.
  class Generic
    include URI

    DEFAULT_PORT = nil
    COMPONENT = %i[scheme userinfo host port registry path opaque query fragment].freeze

    class << self
      def default_port = self::DEFAULT_PORT
      def component = self::COMPONENT

      # Takes the parts as a Hash or an Array. A subclass supplies the scheme itself.
      def build(parts)
        named = named_parts(parts)
        new(*COMPONENT.map { |name| named[name] }, DEFAULT_PARSER, true)
      end

      # Escapes the parts if they are not valid as they are.
      def build2(parts)
        build(parts)
      rescue InvalidComponentError
        escape = ->(part) { String === part ? RFC2396_PARSER.escape(part) : part }
        build(Hash === parts ? parts.transform_values(&escape) : parts.map(&escape))
      end

      private

      def named_parts(parts)
        names = self == Generic ? COMPONENT : component.drop(1)
        parts = names.zip(parts).to_h if Array === parts && parts.size == names.size
        unless Hash === parts
          raise ArgumentError, "expected Array of or Hash of components of #{self} (#{names.join(", ")})"
        end

        named = parts.transform_values(&:dup)
        self == Generic ? named : named.merge(scheme: name.split("::").last.downcase)
      end
    end

    attr_reader :scheme, :user, :password, :host, :port, :path, :query, :opaque, :fragment

    def initialize(scheme, userinfo, host, port, registry, path, opaque, query, fragment, parser = DEFAULT_PARSER,
                   checks = false)
      @scheme, @user, @password, @host, @port, @path, @query, @opaque, @fragment = nil
      @parser = parser == DEFAULT_PARSER ? nil : parser
      if registry
        raise InvalidURIError, "the scheme #{scheme} does not accept registry part: #{registry} (or bad hostname?)"
      end

      checks ? assign_checked(scheme, userinfo, host, port, path) : assign(scheme, userinfo, host, port, path)
      self.query = query
      checks ? self.opaque = opaque : set_opaque(opaque)
      self.fragment = fragment
      set_path("") unless @path || @opaque
      set_port(default_port) unless @port
    end

    def parser = @parser || DEFAULT_PARSER
    def default_port = self.class.default_port
    def component = self.class.component
    def registry = nil
    def userinfo = @user && @password ? "#{@user}:#{@password}" : @user
    def decoded_user = @user && URI.decode_uri_component(@user)
    def decoded_password = @password && URI.decode_uri_component(@password)
    def hostname = host&.[](/\A\[(.*)\]\z/, 1) || host
    def hierarchical? = !@path.nil?
    def absolute? = !@scheme.nil?
    alias absolute absolute?
    def relative? = !absolute?

    def scheme=(scheme)
      check_part(:SCHEME, scheme, "scheme")
      set_scheme(scheme)
    end

    def userinfo=(userinfo)
      return if userinfo.nil?

      user, password = Array === userinfo ? userinfo : userinfo.split(":", 2)
      check_user(user)
      check_password(password, user)
      set_userinfo(user, password)
    end

    def user=(user)
      check_user(user)
      set_userinfo(user.to_s.empty? ? nil : user)
    end

    def password=(password)
      check_password(password)
      set_password(password)
    end

    # Credentials are for one server, so they go when it changes.
    def host=(host)
      check_host(host)
      set_host(host)
      set_userinfo(nil)
    end

    def hostname=(name)
      self.host = name&.match?(/\A(?!\[).*:/) ? "[#{name}]" : name
    end

    def port=(port)
      raise InvalidURIError, "cannot set port with registry or opaque" if port && @opaque
      unless port.nil? || Integer === port || parser.regexp[:PORT].match?(port)
        raise InvalidComponentError, "bad component(expected port component): #{port.inspect}"
      end

      set_port(port)
      set_userinfo(nil)
    end

    def path=(path)
      check_path(path)
      set_path(path)
    end

    def query=(query)
      raise InvalidURIError, "query conflicts with opaque" if query && @opaque

      bad = query && query.to_str.b.delete("\t\r\n")[/%\H\H/]
      raise InvalidURIError, "invalid percent escape: #{bad}" if bad

      @query = query && escaped(query, /[^!$-&(-;=?-_a-~]/n)
    end

    def fragment=(fragment)
      @fragment = fragment && escaped(fragment, /[^!-~]/n)
    end

    def opaque=(opaque)
      if opaque && (@host || @port || @user || @path)
        raise InvalidURIError, "cannot set opaque with host, port, userinfo or path"
      end

      check_part(:OPAQUE, opaque, "opaque")
      set_opaque(opaque)
    end

    def registry=(_registry)
      raise InvalidURIError, "cannot set registry"
    end

    def normalize = dup.tap(&:normalize!)

    def normalize!
      set_path("/") if path == ""
      set_host(host.downcase) if host&.match?(/[A-Z]/)
    end

    def to_s
      text = +""
      text << @scheme << ":" if @scheme
      text << (@opaque || hierarchical_part)
      text << "#" << @fragment if @fragment
      text
    end
    alias to_str to_s

    def inspect = "#<#{self.class} #{self}>"
    def ==(other) = other.instance_of?(self.class) && normalize.component_ary == other.normalize.component_ary
    def eql?(other) = other.instance_of?(self.class) && parser == other.parser && component_ary == other.component_ary
    def hash = component_ary.hash
    def coerce(other) = String === other ? [parser.parse(other), self] : super

    def select(*names)
      return names.map { |name| __send__(name) } if (names - component).empty?

      raise ArgumentError, "expected of components of #{self.class} (#{component.join(", ")})"
    end

    protected

    def component_ary = select(*component)
    def set_scheme(scheme) = @scheme = scheme&.downcase
    def set_user(user) = set_userinfo(user, @password)
    def set_password(password) = @password = password
    def set_host(host) = @host = host
    def set_port(port) = @port = String === port ? (port.to_i unless port.empty?) : port
    def set_path(path) = @path = path
    def set_opaque(opaque) = @opaque = opaque

    def set_userinfo(user, password = nil)
      user, password = user.split(":", 2) if user && !password
      @user = user
      @password = password
    end

    private

    def assign(scheme, userinfo, host, port, path)
      set_scheme(scheme)
      set_userinfo(userinfo)
      set_host(host)
      set_port(port)
      set_path(path)
    end

    def assign_checked(scheme, userinfo, host, port, path)
      self.scheme = scheme
      self.hostname = host
      self.port = port
      self.userinfo = userinfo
      self.path = path if path
    end

    def hierarchical_part
      text = +(@host || %w[file postgres].include?(@scheme) ? "//" : "")
      text << userinfo << "@" if userinfo
      text << @host if @host
      text << ":#{@port}" if @port && @port != default_port
      text << "/" if (@host || @port) && !@path.empty? && !@path.start_with?("/")
      text << @path
      @query ? text << "?" << @query : text
    end

    def escaped(text, unsafe)
      text = text.to_str
      text = text.encode(Encoding::UTF_8) unless text.encoding.ascii_compatible?
      text.b.delete("\t\r\n").gsub(unsafe, ESCAPES).force_encoding(Encoding::US_ASCII)
    end

    def check_part(rule, part, name)
      return if part.nil? || parser.regexp[rule].match?(part)

      raise InvalidComponentError, "bad component(expected #{name} component): #{part}"
    end

    def check_user(user)
      raise InvalidURIError, "cannot set user with opaque" if @opaque

      check_part(:USERINFO, user, "userinfo component or user")
    end

    def check_password(password, user = @user)
      raise InvalidURIError, "cannot set password with opaque" if @opaque
      return unless password
      raise InvalidURIError, "password component depends user component" unless user
      raise InvalidComponentError, "bad password component" unless parser.regexp[:USERINFO].match?(password)
    end

    def check_host(host)
      raise InvalidURIError, "cannot set host with registry or opaque" if host && @opaque

      check_part(:HOST, host, "host")
    end

    def check_path(path)
      raise InvalidURIError, "path conflicts with opaque" if @opaque
      return if path.empty?
      return check_part(:ABS_PATH, path, "absolute path") if (@scheme && @scheme != "ftp") || path.start_with?("/")

      check_part(:REL_PATH, path, "relative path")
    end
  end
end
