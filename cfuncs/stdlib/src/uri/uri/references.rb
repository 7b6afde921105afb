module URI
  # Resolving a reference against a base, as RFC 3986 has it, and finding the reference from one URI to another.
  class Generic
    def merge(other)
      other = parser.convert(other)
      return other if other.absolute?
      raise BadURIError, "both URI are relative" unless absolute?

      dup.tap { |result| result.follow(other) }
    end
    alias + merge

    def merge!(other)
      result = merge(other)
      return if result == self
      raise ArgumentError, "expected #{self.class} object" unless result.instance_of?(self.class)

      result.instance_variables.each { |name| instance_variable_set(name, result.instance_variable_get(name)) }
      self
    end

    def route_from(base)
      base = parser.convert(base)
      relative = [self, base].find(&:relative?)
      raise BadURIError, "relative URI: #{relative}" if relative
      return dup if scheme != base.scheme

      if [userinfo, host.to_s.downcase, port] != [base.userinfo, base.host.to_s.downcase, base.port]
        return dup unless userinfo || host

        return reference(@path, query, [userinfo, host, (port unless port == base.default_port)])
      end
      return (opaque == base.opaque ? reference("", nil) : dup) if opaque || base.opaque
      return reference("", (query unless query == base.query)) if @path == base.whole_path

      way = steps(base.whole_path, @path)
      reference(way == "./" && query ? "" : way, query)
    end
    alias - route_from

    def route_to(other) = parser.convert(other).route_from(self)

    protected

    def whole_path = @path

    def follow(other)
      if other.host || other.userinfo || other.port
        set_userinfo(other.userinfo)
        set_host(other.host)
        set_port(other.port || default_port)
        @path = other.path
        @query = other.query
      elsif @path && !other.path.empty?
        folder = other.path.start_with?("/") ? "" : without_dots(@path).sub(%r{[^/]*\z}, "")
        @path = without_dots(folder + other.path)
        @query = other.query
      elsif other.query
        @path = without_dots(@path) if @path&.start_with?("/")
        self.query = other.query
      end
      self.fragment = other.fragment unless other.to_s.empty?
    end

    private

    def reference(path, query, authority = [nil] * 3)
      Generic.new(nil, *authority, nil, path, nil, query, fragment, parser)
    end

    def without_dots(path)
      segments = path.delete_prefix("/").split("/", -1)
      segments << "" if [".", ".."].include?(segments.last)
      kept = segments.each_with_object([]) do |segment, stack|
        segment == ".." ? stack.pop : (stack << segment unless segment == ".")
      end
      "/#{kept.join("/")}"
    end

    def steps(from, to)
      return to if to.match?(%r{(?:\A|/)\.\.?(?:/|\z)})

      folders = from.scan(%r{[^/]*/})
      parts = to.scan(%r{[^/]*/|[^/]+})
      shared = folders.zip(parts).take_while { |one, other| one == other }.size
      way = "../" * (folders.size - shared) + parts.drop(shared).join
      way.empty? || way.match?(%r{\A[^/]*:}) ? "./#{way}" : way
    end
  end
end
