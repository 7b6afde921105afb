# builtin: true

require "openssl"

module OpenSSL
  class HMACError < OpenSSLError; end

  class HMAC
    class << self
      def digest(algorithm, key, data) = __digest_keyed(key, Support.digest_name(algorithm), data)
      def hexdigest(algorithm, key, data) = digest(algorithm, key, data).unpack1("H*")
      def base64digest(algorithm, key, data) = [digest(algorithm, key, data)].pack("m0")
    end

    def initialize(key, algorithm)
      @__key = __as_string(key).dup
      @__algorithm = Support.digest_name(algorithm).dup
      reset
    end

    def reset = tap { @__state = __digest_start(@__algorithm, @__key) }
    def update(data) = tap { __digest_update(state, data) }
    alias << update
    def digest = __digest_value(state)
    def hexdigest = digest.unpack1("H*")
    alias to_s hexdigest
    alias inspect hexdigest
    def base64digest = [digest].pack("m0")

    def ==(other)
      return false unless HMAC === other

      own = digest
      others = other.digest
      own.bytesize == others.bytesize && __ssl_compare(own, others)
    end

    private

    def state = @__state || raise("HMAC wasn't initialized")

    def initialize_copy(_original)
      @__state = __digest_copy(state)
    end
  end
end
