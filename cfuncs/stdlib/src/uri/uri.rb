# Uniform Resource Identifiers. Each scheme has a class, and `URI.parse` chooses it.
module URI
  VERSION = "1.1.1".freeze

  class Error < StandardError; end
  class InvalidURIError < Error; end
  class InvalidComponentError < Error; end
  class BadURIError < Error; end

  @schemes = {}

  class << self
    def parse(text) = DEFAULT_PARSER.parse(text)
    def split(text) = DEFAULT_PARSER.split(text)
    def join(*references) = DEFAULT_PARSER.join(*references)
    def register_scheme(scheme, kind) = @schemes[scheme.to_s.upcase] = kind
    def scheme_list = @schemes.dup

    # Makes a URI from the nine parts that `split` gives.
    def for(scheme, *parts, default: Generic) = @schemes.fetch(scheme.to_s.upcase, default).new(scheme, *parts)

    def extract(text, schemes = nil, &)
      warn "URI.extract is obsolete", uplevel: 1 if $VERBOSE
      RFC2396_PARSER.extract(text, schemes, &)
    end

    def regexp(schemes = nil)
      warn "URI.regexp is obsolete", uplevel: 1 if $VERBOSE
      RFC2396_PARSER.make_regexp(schemes)
    end

    # The names that older programs use.
    def const_missing(name)
      return RFC2396_REGEXP if name == :REGEXP
      return RFC2396_REGEXP::PATTERN if name == :PATTERN

      RFC2396_PARSER.regexp.fetch(name) { super }
    end
  end
end

require_relative "uri/parsers"
require_relative "uri/forms"
require_relative "uri/components"
require_relative "uri/references"
require_relative "uri/proxy"
require_relative "uri/schemes"
require_relative "uri/mail_address"

module Kernel
  module_function

  def URI(given) # rubocop:disable Naming/MethodName
    return given if URI::Generic === given

    URI.parse(String.try_convert(given) || raise(ArgumentError, "bad argument (expected URI object or URI string)"))
  end
end
