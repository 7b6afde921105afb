# builtin: true

# Deriving keys from passwords and from other keys.
require "openssl"

module OpenSSL
  module KDF
    class KDFError < OpenSSLError; end

    module_function

    def pbkdf2_hmac(password, salt:, iterations:, length:, hash:)
      __kdf_pbkdf2(password, salt, iterations, length, Support.digest_name(hash))
    end

    def hkdf(secret, salt:, info:, length:, hash:) = __kdf_hkdf(secret, salt, info, length, Support.digest_name(hash))

    # `N` cannot be the name of a parameter.
    def scrypt(password, **options)
      names = %i[salt N r p length]
      { "missing" => names - options.keys, "unknown" => options.keys - names }.each do |fault, keys|
        next if keys.empty?

        raise ArgumentError, "#{fault} keyword#{"s" if keys.size > 1}: #{keys.map(&:inspect).join(", ")}"
      end
      __kdf_scrypt(password, options[:salt], options.values_at(:N, :r, :p), options[:length])
    end
  end

  module PKCS5
    module_function

    def pbkdf2_hmac(password, salt, iterations, length, hash)
      KDF.pbkdf2_hmac(password, salt:, iterations:, length:, hash:)
    end

    def pbkdf2_hmac_sha1(password, salt, iterations, length) = pbkdf2_hmac(password, salt, iterations, length, "SHA1")
  end
end
