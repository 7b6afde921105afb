# builtin: true

require "openssl"

module OpenSSL
  class Cipher
    class CipherError < OpenSSLError; end
    class AuthTagError < CipherError; end

    DECRYPT = 0
    ENCRYPT = 1
    SAME_DIRECTION = -1
    private_constant :DECRYPT, :ENCRYPT, :SAME_DIRECTION

    def self.ciphers = __cipher_names

    def initialize(name)
      raise "Cipher already initialized!" if @__state

      @__state = __cipher_new(name)
    end

    def encrypt = turn(ENCRYPT)
    def decrypt = turn(DECRYPT)
    def reset = tap { __cipher_set_up(state, nil, nil, SAME_DIRECTION) }
    def name = __cipher_facts(state)[0]
    def authenticated? = __cipher_facts(state)[1]
    def key_len = __cipher_lengths(state)[0]
    def iv_len = @__iv_length || __cipher_lengths(state)[1]
    def block_size = __cipher_lengths(state)[2]
    def random_key = self.key = __ssl_random(key_len)
    def random_iv = self.iv = __ssl_random(iv_len)
    def final = __cipher_finish(state, !@__encrypts && authenticated?)
    def auth_tag(length = nil) = __cipher_tag(aead_state, length || @__tag_length || 16)

    def update(data, buffer = nil)
      return __cipher_update(state, data) if buffer.nil?

      buffer = __as_string(buffer)
      raise FrozenError.new("can't modify frozen String: #{buffer.inspect}", receiver: buffer) if buffer.frozen?

      buffer.replace(__cipher_update(state, data).force_encoding(buffer.encoding))
    end

    def pkcs5_keyivgen(password, salt = nil, iterations = nil, digest = nil)
      iterations = __as_int(iterations || 2048)
      raise ArgumentError, "iterations must be a positive integer" if iterations <= 0

      __cipher_set_password(state, password, salt, iterations, Support.digest_name(digest || "MD5"))
    end

    def key=(key)
      __cipher_set_up(state, sized("key", key, key_len), nil, SAME_DIRECTION)
    end

    def iv=(vector)
      __cipher_set_up(state, nil, sized("iv", vector, iv_len), SAME_DIRECTION)
    end

    def auth_data=(data)
      __cipher_authenticate(aead_state, data)
    end

    def auth_tag=(tag)
      __cipher_set_tag(aead_state, tag)
    end

    def auth_tag_len=(length)
      __cipher_set(aead_state, "authentication tag length", length)
      @__tag_length = __as_int(length)
    end

    def iv_len=(length)
      __cipher_set(aead_state, "IV length", length)
      @__iv_length = __as_int(length)
    end

    def key_len=(length)
      __cipher_set(state, "key length", length)
    end

    def padding=(padding)
      __cipher_set(state, "padding", padding)
    end

    def ccm_data_len=(length)
      __cipher_set(state, "CCM data length", length)
    end

    private

    def state = @__state || raise("Cipher not initialized!")
    def aead_state = authenticated? ? state : raise(CipherError, "AEAD not supported by this cipher")

    def turn(direction)
      __cipher_set_up(state, nil, nil, direction)
      @__encrypts = direction == ENCRYPT
      self
    end

    def sized(what, bytes, length)
      bytes = __as_string(bytes)
      bytes.bytesize == length ? bytes : raise(ArgumentError, "#{what} must be #{length} bytes")
    end

    def initialize_copy(_original)
      @__state = __cipher_copy(state)
    end

    %w[AES BF CAST5 DES IDEA RC2 RC4 RC5].each do |family|
      const_set(family, Class.new(self)).define_method(:initialize) { |*parts| super([family, *parts].join("-")) }
    end

    [128, 192, 256].each do |bits|
      const_set("AES#{bits}", Class.new(self)).define_method(:initialize) do |mode = "CBC"|
        super("aes-#{bits}-#{mode}")
      end
    end

    class Cipher < OpenSSL::Cipher; end
    deprecate_constant :Cipher
  end
end
