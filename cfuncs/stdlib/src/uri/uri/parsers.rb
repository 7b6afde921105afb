module URI
  # Cuts a reference into its parts at the delimiters, and then checks each part by its grammar.
  module Splitting
    OUTLINE = %r{
      \A (?: ([^:/?\#]*+) : )?
      (?: // (?: ([^/?\#@]*+) @ )? ( \[ [^\]/?\#]*+ \] | [^:/?\#]*+ ) (?: : ([^/?\#]*+) )? )?
      ([^?\#]*+) (?: \? ([^\#]*+) )? (?: \# (.*) )? \z
    }mx
    private_constant :OUTLINE

    # The scheme, userinfo, host, port, registry, path, opaque part, query and fragment.
    def split(given)
      text = String.try_convert(given) || refuse(given)
      raise InvalidURIError, "URI must be ascii only #{text.dump}" unless text.ascii_only?

      scheme, userinfo, host, port, path, query, fragment = OUTLINE.match(text).captures
      if scheme && !host && !path.empty? && !path.start_with?("/")
        opaque = query ? "#{path}?#{query}" : path
        refuse(text) unless valid_opaque?(path)
        path = query = nil
      end
      refuse(text) unless fits?(:SCHEME, scheme) && fits?(:USERINFO, userinfo) && fits?(:FRAGMENT, fragment) &&
                          (!port || port.match?(/\A\d*\z/)) && valid_rest?(host, path, query)
      refuse(text) if host && !path.empty? && !path.start_with?("/")
      host = nil if host == "" && !scheme && !userinfo && !port
      [scheme, userinfo, host, port, nil, path, opaque, query, fragment]
    end

    def parse(text) = URI.for(*split(text), self)
    def join(first, *rest) = rest.inject(convert(first), :merge)
    def inspect = Kernel.instance_method(:to_s).bind_call(self)

    # A URI from a URI or a String.
    def convert(given)
      return given if Generic === given

      parse(String.try_convert(given) || raise(ArgumentError, "bad argument (expected URI object or URI string)"))
    end

    private

    def fits?(rule, part) = part.nil? || regexp[rule].match?(part)
    def valid_path?(path) = path.nil? || path.empty? || fits?(path.start_with?("/") ? :ABS_PATH : :REL_PATH, path)
    def refuse(given) = raise(InvalidURIError, "bad URI (is not URI?): #{given.inspect}")
  end
  private_constant :Splitting

  # rubocop:disable Naming/ClassAndModuleCamelCase
  class RFC3986_Parser
    include Splitting

    run_of = ->(extra) { "(?:[-A-Za-z0-9._~!$&'()*+,;=#{extra}]++|%\\h\\h)" }
    octet = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)"
    last_two = "(?:\\h{1,4}:\\h{1,4}|#{octet}(?:\\.#{octet}){3})"
    # Each way to write eight groups, by how many stand after the `::`.
    shortened = (0..7).map do |after|
      tail = ["", "\\h{1,4}"][after] || "(?:\\h{1,4}:){#{after - 2}}#{last_two}"
      "#{"(?:\\h{1,4}(?::\\h{1,4}){0,#{6 - after}})?" if after < 7}::#{tail}"
    end
    IPV6 = "(?:(?:\\h{1,4}:){6}#{last_two}|#{shortened.join("|")})".freeze
    RULES = {
      SCHEME: "[A-Za-z][-A-Za-z0-9+.]*+",
      USERINFO: "#{run_of[":"]}*+",
      HOST: "\\[(?:#{IPV6}|v\\h++\\.[-A-Za-z0-9._~!$&'()*+,;=:]++)\\]|#{run_of[""]}*+",
      ABS_PATH: "/#{run_of[":@/"]}*+",
      REL_PATH: "(?!/)#{run_of[":@/"]}++",
      QUERY: "#{run_of[":@/?"]}*+",
      FRAGMENT: "#{run_of[":@/?"]}*+",
      OPAQUE: "(?:[^/].*)?",
      PORT: "[\\t\\n\\f\\r ]*+\\d*+[\\t\\n\\f\\r ]*+"
    }.transform_values { |source| /\A(?:#{source})\z/ }.freeze
    private_constant :RULES

    def regexp = RULES
    def escape(...) = RFC2396_PARSER.escape(...)
    def unescape(...) = RFC2396_PARSER.unescape(...)
    def extract(...) = RFC2396_PARSER.extract(...)
    def make_regexp(...) = RFC2396_PARSER.make_regexp(...)

    private

    def valid_opaque?(path) = valid_path?(path)

    # A query may hold anything, which is escaped later.
    def valid_rest?(host, path, _query) = fits?(:HOST, host) && valid_path?(path)
  end

  # The older grammar, any rule of which can be replaced. It also escapes text, and finds URIs in it.
  class RFC2396_Parser
    include Splitting

    # Each rule may use those before it.
    GRAMMAR = {
      ALPHA: "a-zA-Z",
      ALNUM: "<ALPHA>\\d",
      HEX: "a-fA-F\\d",
      ESCAPED: "%[<HEX>]{2}",
      UNRESERVED: "\\-_.!~*'()<ALNUM>",
      RESERVED: ";/?:@&=+$,\\[\\]",
      DOMLABEL: "(?:[<ALNUM>](?:[-<ALNUM>]*[<ALNUM>])?)",
      TOPLABEL: "(?:[<ALPHA>](?:[-<ALNUM>]*[<ALNUM>])?)",
      HOSTNAME: "(?:[-.<ALNUM>]|%\\h\\h)+",
      URIC: "(?:[<UNRESERVED><RESERVED>]|<ESCAPED>)",
      URIC_NO_SLASH: "(?:[<UNRESERVED>;?:@&=+$,]|<ESCAPED>)",
      QUERY: "<URIC>*",
      FRAGMENT: "<URIC>*",
      IPV4ADDR: "\\d{1,3}(?:\\.\\d{1,3}){3}",
      IPV6ADDR: RFC3986_Parser::IPV6,
      IPV6REF: "\\[<IPV6ADDR>\\]",
      HOST: "(?:<HOSTNAME>|<IPV6REF>)",
      PORT: "\\d*",
      HOSTPORT: "<HOST>(?::<PORT>)?",
      USERINFO: "(?:[<UNRESERVED>;:&=+$,]|<ESCAPED>)*",
      PATH_SEGMENTS: "(?:[<UNRESERVED>:@&=+$,;/]|<ESCAPED>)*",
      REG_NAME: "(?:[<UNRESERVED>$,;:@&=+]|<ESCAPED>)+",
      REL_SEGMENT: "(?:[<UNRESERVED>;@&=+$,]|<ESCAPED>)+",
      SCHEME: "[<ALPHA>][-+.<ALNUM>]*",
      ABS_PATH: "/<PATH_SEGMENTS>",
      REL_PATH: "<REL_SEGMENT>(?:<ABS_PATH>)?",
      NET_PATH: "//(?:(?:<USERINFO>@)?<HOSTPORT>|<REG_NAME>)?(?:<ABS_PATH>)?",
      HIER_PART: "(?:<NET_PATH>|<ABS_PATH>)(?:\\?<QUERY>)?",
      OPAQUE_PART: "<URIC_NO_SLASH><URIC>*",
      ABS_URI: "<SCHEME>:(?:<HIER_PART>|<OPAQUE_PART>)",
      REL_URI: "(?:<NET_PATH>|<ABS_PATH>|<REL_PATH>)(?:\\?<QUERY>)?",
      URI_REF: "(?:<ABS_URI>|<REL_URI>)?(?:#<FRAGMENT>)?",
      X_ABS_URI: "(<SCHEME>):(?:(<OPAQUE_PART>)|" \
                 "(?://(?:(?:(<USERINFO>)@)?(<HOST>)(?::(<PORT>))?|(<REG_NAME>))?|(?!//))" \
                 "(<ABS_PATH>)?(?:\\?(<QUERY>))?)(?:\\#(<FRAGMENT>))?"
    }.freeze
    private_constant :GRAMMAR

    attr_reader :pattern, :regexp

    def initialize(replacements = {})
      @pattern = {}
      GRAMMAR.each { |name, rule| @pattern[name] = replacements[name] || expand(rule) }
      @pattern.freeze
      whole = { OPAQUE: :OPAQUE_PART, REGISTRY: :REG_NAME, ABS_URI: :X_ABS_URI }
      names = %i[SCHEME USERINFO HOST PORT ABS_PATH REL_PATH QUERY FRAGMENT REL_URI] + whole.keys
      @regexp = names.to_h { |name| [name, /\A(?:#{@pattern[whole.fetch(name, name)]})\z/] }
      @regexp.merge!(ESCAPED: /#{expand("<ESCAPED>")}/, UNSAFE: /#{expand("[^<UNRESERVED><RESERVED>]")}/,
                     URI_REF: /#{expand("<URI_REF>")}/, ABS_URI_REF: /#{expand("<X_ABS_URI>")}/).freeze
    end

    def make_regexp(schemes = nil)
      return regexp[:ABS_URI_REF] unless schemes

      /(?=(?i:#{Regexp.union(*schemes).source}):)#{pattern[:X_ABS_URI]}/
    end

    def extract(text, schemes = nil)
      found = []
      text.scan(make_regexp(schemes)) { block_given? ? yield(Regexp.last_match(0)) : found << Regexp.last_match(0) }
      found unless block_given?
    end

    def escape(text, unsafe = regexp[:UNSAFE])
      unsafe = /[#{Regexp.quote(unsafe)}]/ unless Regexp === unsafe
      text.gsub(unsafe) { |part| part.b.gsub(/./m, ESCAPES) }.force_encoding(Encoding::US_ASCII)
    end

    def unescape(text, escaped = regexp[:ESCAPED])
      encoding = text.encoding == Encoding::US_ASCII ? Encoding::UTF_8 : text.encoding
      text.b.gsub(escaped) { |code| code[1, 2].hex.chr }.force_encoding(encoding)
    end

    private

    def expand(rule) = rule.gsub(/<(\w+)>/) { @pattern.fetch(Regexp.last_match(1).to_sym) }
    def valid_opaque?(path) = fits?(:OPAQUE, path)

    def valid_rest?(host, path, query)
      has_valid_host = host == "" || fits?(:HOST, host) || fits?(:REGISTRY, host)
      has_valid_host && valid_path?(path) && fits?(:QUERY, query)
    end
  end

  DEFAULT_PARSER = PARSER = RFC3986_PARSER = RFC3986_Parser.new.freeze
  RFC2396_PARSER = RFC2396_Parser.new.freeze
  Parser = RFC3986_Parser

  module RFC2396_REGEXP
    module PATTERN
      RFC2396_PARSER.pattern.each { |name, source| const_set(name, source) }
    end
  end
  # rubocop:enable Naming/ClassAndModuleCamelCase
end
