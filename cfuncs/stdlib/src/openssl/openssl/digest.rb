# builtin: true

require "openssl"

module OpenSSL
  class Digest < ::Digest::Class
    class DigestError < OpenSSLError; end

    def self.digest(name, data) = new(name, data).digest
    def self.digests = __digest_names

    def initialize(algorithm, data = nil) # rubocop:disable Lint/MissingSuper -- Digest::Class has no state
      @__algorithm = Support.digest_name(algorithm).dup
      reset
      update(data) unless data.nil?
    end

    def update(data) = tap { __digest_update(state, data) }
    alias << update
    def reset = tap { @__state = __digest_start(@__algorithm, nil) }
    def name = __digest_facts(@__algorithm)[0]
    def digest_length = __digest_facts(@__algorithm)[1][0]
    def block_length = __digest_facts(@__algorithm)[1][1]

    private

    def state = @__state || raise("Digest CTX wasn't initialized!")
    def finish = __digest_value(state)

    def initialize_copy(_original)
      @__state = __digest_copy(state)
    end

    %w[MD4 MD5 RIPEMD160 SHA1 SHA224 SHA256 SHA384 SHA512].each do |name|
      algorithm = const_set(name, ::Class.new(self))
      algorithm.define_method(:initialize) { |data = nil| super(name, data) }
      algorithm.define_singleton_method(:digest) { |data| new(data).digest }
    end

    class Digest < OpenSSL::Digest; end
    deprecate_constant :Digest
  end
end
