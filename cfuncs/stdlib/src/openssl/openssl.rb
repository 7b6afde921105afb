# builtin: true

# Digests, ciphers, keys, certificates and TLS. `mod.rs` tells how the work is divided between Ruby and OpenSSL.
require "digest"

module OpenSSL
  VERSION = "4.0.2".freeze
  OPENSSL_LIBRARY_VERSION, OPENSSL_VERSION_NUMBER = __ssl_version.each(&:freeze)
  OPENSSL_VERSION = OPENSSL_LIBRARY_VERSION
  OPENSSL_FIPS = false

  class OpenSSLError < StandardError
    def errors = @__errors

    def detailed_message(**)
      return super if errors.nil? || errors.empty?

      "#{super}\nOpenSSL error queue reported #{errors.size} errors:\n#{errors.reverse.join("\n")}"
    end

    private

    def with_errors(errors) = tap { @__errors = errors }
  end

  # Marshal keeps an object as its DER.
  module Marshal
    module ClassMethods
      def _load(der) = new(der)
    end

    def self.included(base) = base.extend(ClassMethods)
    def _dump(_level) = to_der
  end

  # Turns the arguments that many methods share into what the primitives take.
  module Support
    class << self
      def digest_name(digest) = OpenSSL::Digest === digest ? digest.name : __as_string(digest)
      def cipher_name(cipher) = Cipher === cipher ? cipher.name : __as_string(cipher)
      def key(key) = expect(key, PKey::PKey).__send__(:handle)
      def store(store) = expect(store, X509::Store).__send__(:handle)
      def certificate(certificate) = expect(certificate, X509::Certificate).to_der
      def certificates(list) = expect(list || [], Array).map { |certificate| certificate(certificate) }
      def seconds(time) = Time === time ? time.to_i : __as_integer(time)

      def expect(value, type)
        type === value ? value : raise(TypeError, "wrong argument type #{value.class} (expected #{type})")
      end

      def integer(number)
        Integer === number || BN === number ? number.to_i : raise(TypeError, "Cannot convert into OpenSSL::BN")
      end

      # The bytes of a String, a File, or whatever has `to_der`.
      def bytes(source)
        return source.to_der if source.respond_to?(:to_der)

        (File === source ? source.read : __as_string(source)).b
      end

      # Gives an object the state that a primitive has already vouched for.
      def adopt(type, *state) = type.allocate.tap { |object| object.__send__(:adopt, *state) }
    end
  end
  private_constant :Support

  class << self
    def errors = __ssl_errors
    def debug = @__debug || false
    def fips_mode = __ssl_is_fips
    def fixed_length_secure_compare(one, other) = __ssl_compare(one, other)

    def debug=(flag)
      @__debug = flag ? true : false
    end

    def fips_mode=(flag)
      raise NotImplementedError, "OpenSSL.fips_mode = true is not implemented" if flag
    end

    # Hashing both first hides the length of the secret too.
    def secure_compare(one, other)
      __ssl_compare(Digest.digest("SHA256", one), Digest.digest("SHA256", other)) && one == other
    end
  end

  module Random
    class RandomError < OpenSSLError; end

    module_function

    def random_bytes(length) = __ssl_random(length)
    def pseudo_bytes(length) = __ssl_random(length)
    def status? = true
    def seed(bytes) = bytes.tap { __ssl_stir(bytes) }
    def random_add(bytes, _entropy) = tap { __ssl_stir(bytes) }
    def load_random_file(path) = __ssl_stir(File.binread(path, 1 << 20) || "").nil?
    def write_random_file(path) = File.binwrite(path, __ssl_random(1024), perm: 0o600) > 0
  end

  class Provider
    class ProviderError < OpenSSLError; end

    @__names = ["default"]

    class << self
      def provider_names = @__names.dup

      def load(name)
        name = __as_string(name).dup.freeze
        __ssl_load_provider(name)
        @__names |= [name]
        Support.adopt(self, name)
      end
    end

    def name = @__name
    def inspect = "#<#{self.class} name=#{name.inspect}>"
    def unload = raise(NotImplementedError, "OpenSSL::Provider#unload is not implemented")

    private

    def adopt(name)
      @__name = name
    end
  end

  # Most programs need a few of the parts, such as digests and ciphers.
  {
    "asn1" => %i[ASN1], "bn" => %i[BN BNError], "buffering" => %i[Buffering], "config" => %i[Config ConfigError],
    "cipher" => %i[Cipher], "digest" => %i[Digest], "hmac" => %i[HMAC HMACError],
    "der" => %i[DER], "netscape" => %i[Netscape], "ocsp" => %i[OCSP], "pkcs12" => %i[PKCS12], "pkcs5" => %i[KDF PKCS5],
    "pkcs7" => %i[PKCS7], "pkey" => %i[PKey], "ssl" => %i[SSL], "timestamp" => %i[Timestamp], "x509" => %i[X509]
  }.each { |file, names| names.each { |name| autoload name, "openssl/#{file}" } }
  private_constant :DER

  def Digest(name) = OpenSSL::Digest.const_get(name) # rubocop:disable Naming/MethodName
  module_function :Digest
end

class Integer
  def to_bn = OpenSSL::BN.new(self)
end

# Programs count on this library to bring these along.
require "socket"
require "stringio"
Object.autoload(:IPAddr, "ipaddr")
