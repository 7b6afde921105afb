# builtin: true

require "openssl"

module OpenSSL
  class ConfigError < OpenSSLError; end

  # A configuration in OpenSSL's language. It is frozen.
  class Config
    include Enumerable

    DEFAULT_CONFIG_FILE = (ENV["OPENSSL_CONF"] || "#{__ssl_folder}/openssl.cnf").dup.freeze

    class << self
      def load(path = nil) = new(path)
      def parse(text) = Support.adopt(self, Support.bytes(text))
      def parse_config(text) = parse(text).then { |config| config.sections.to_h { |name| [name, config[name]] } }
    end

    def initialize(path = nil)
      @__sections = {}
      adopt(File.binread(path)) if path
      freeze
    end

    def sections = @__sections.keys.map(&:dup)
    def [](section) = @__sections.fetch(__as_string(section), {}).transform_values(&:dup)
    def inspect = "#<#{self.class} sections=#{sections.inspect}>"

    def get_value(section, key)
      key = __as_string(key)
      self[section][key] || (ENV.fetch(key, nil) if section == "ENV") || self["default"][key]
    end

    def each
      return to_enum(:each) unless defined?(yield)

      sections.each { |name| self[name].each { |key, value| yield [name, key, value] } }
      self
    end

    def to_s
      sections.map { |name| "[ #{name} ]\n#{self[name].map { |key, value| "#{key}=#{value}\n" }.join}\n" }.join
    end

    private

    def handle = @__handle
    def initialize_copy(_original) = freeze

    def adopt(text)
      @__handle, sections = __config_parse(text)
      @__sections = sections.to_h.transform_values(&:to_h)
      freeze
    end
  end
end
