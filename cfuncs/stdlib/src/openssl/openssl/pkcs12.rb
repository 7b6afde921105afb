# builtin: true

require "openssl"

module OpenSSL
  # An archive of a key and its certificates, under a password.
  class PKCS12
    class PKCS12Error < OpenSSLError; end

    KEY_EX = 0x10
    KEY_SIG = 0x80

    def self.create(password, name, key, certificate, chain = nil, key_cipher = nil, certificate_cipher = nil,
                    rounds = nil, mac_rounds = nil, usage = nil)
      raise ArgumentError, "Unknown key usage type #{usage.inspect}" unless [nil, 0, KEY_EX, KEY_SIG].include?(usage)

      texts = [password, name, key_cipher, certificate_cipher]
      numbers = [rounds, mac_rounds, usage].map { |number| number || 0 }
      der = __pkcs12_new(Support.key(key), Support.certificate(certificate), Support.certificates(chain), texts,
                         numbers)
      Support.adopt(self, der, key, certificate, chain)
    end

    attr_reader :key, :certificate, :ca_certs

    def initialize(source = nil, password = nil)
      return if source.nil?

      der = Support.bytes(source)
      key, certificate, chain = __pkcs12_open(der, password)
      certificate, *others = [certificate, *chain].map { |found| found && Support.adopt(X509::Certificate, found) }
      adopt(der, key && PKey.const_get(:Handles).wrap(key), certificate, (others unless others.empty?))
    end

    def to_der = @__der&.dup || raise(PKCS12Error, "the archive is empty")

    def set_mac(password, salt = nil, rounds = nil, digest = nil)
      @__der = __pkcs12_set_mac(to_der, password, salt, rounds || 0, digest && Support.digest_name(digest))
      true
    end

    private

    def adopt(der, key, certificate, chain)
      @__der = der
      @key = key
      @certificate = certificate
      @ca_certs = chain
    end
  end
end
