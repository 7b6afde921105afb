# builtin: true

# Keys of any algorithm. A key cannot change, as on OpenSSL 3.
require "openssl"

module OpenSSL
  module PKey
    class PKeyError < OpenSSLError; end
    DHError = DSAError = ECError = RSAError = PKeyError

    # Between the primitives' handles and the classes of keys.
    module Handles
      # The parts of a key, as OpenSSL selects them.
      PARAMETERS = 0x84
      PUBLIC = 0x86
      PAIR = 0x87
      # OpenSSL would search for hours for a larger key, and then refuse to use it.
      MOST_BITS = 16_384

      class << self
        def wrap(handle)
          type = { "RSA" => RSA, "DSA" => DSA, "DH" => DH, "EC" => EC }.fetch(__key_names(handle)[0], PKey)
          Support.adopt(type, handle)
        end

        def options(given) = given.nil? ? [] : Support.expect(given, Hash).flatten.map(&:to_s)

        def generate(model, given, only_parameters, &)
          settings = options(given)
          settings.each_slice(2) do |name, value|
            is_too_large = name.end_with?("bits") && Integer(value, exception: false).to_i > MOST_BITS
            raise PKeyError, "#{name} is too large" if is_too_large
          end
          __key_generate(PKey === model ? Support.key(model) : model, settings, only_parameters, &)
        end

        # `kind` settles what an ambiguous structure is. The block gives a password, if one is needed and none is given.
        def read(source, password, kind = nil)
          bytes = Support.bytes(source)
          format = der?(bytes) ? "DER" : "PEM"
          bytes = best_block(bytes) if format == "PEM"
          password = yield(false) if password.nil? && defined?(yield) && encrypted?(bytes, format)
          __key_decode(bytes, format, kind, password || "") || __key_decode(bytes, format, nil, password || "")
        end

        private

        def der?(bytes)
          bytes.getbyte(0) == DER::SEQUENCE && DER.parts(bytes).size >= 2
        rescue ASN1::ASN1Error
          false
        end

        def encrypted?(bytes, format)
          return bytes.include?("ENCRYPTED") if format == "PEM"

          DER.parts(bytes).map { |part| part.getbyte(0) } == [DER::SEQUENCE, ASN1::OCTET_STRING]
        end

        # A file may have certificates and parameters before its key.
        def best_block(text)
          blocks = DER.pem_blocks(text)
          ["PRIVATE KEY", "PUBLIC KEY", "PARAMETERS"].each do |ending|
            blocks.each { |label, _, whole| return whole if label.end_with?(ending) }
          end
          text
        end
      end
    end
    private_constant :Handles

    class PKey
      def initialize
        raise TypeError, "OpenSSL::PKey::PKey can't be instantiated directly; see docs" if instance_of?(PKey)
      end

      def oid = __key_names(handle)[1] || __key_names(handle)[0]
      def inspect = "#{Kernel.instance_method(:to_s).bind_call(self).chop} oid=#{oid} type_name=#{type_name}>"
      def public_to_der = encode(Handles::PUBLIC, "DER", "SubjectPublicKeyInfo")
      def public_to_pem = encode(Handles::PUBLIC, "PEM", "SubjectPublicKeyInfo")
      def private_to_der(cipher = nil, password = nil, &) = encode_private("DER", "PrivateKeyInfo", cipher, password, &)
      def private_to_pem(cipher = nil, password = nil, &) = encode_private("PEM", "PrivateKeyInfo", cipher, password, &)
      def raw_private_key = __key_to_raw(handle, true)
      def raw_public_key = __key_to_raw(handle, false)
      def derive(peer) = __key_derive(handle, Support.key(peer))
      def encrypt(data, options = nil) = transform("encrypt", nil, data, options)
      def decrypt(data, options = nil) = transform("decrypt", nil, data, options)
      def sign_raw(digest, data, options = nil) = transform("sign", digest, data, options)
      def verify_recover(digest, signature, options = nil) = transform("verify_recover", digest, signature, options)

      def sign(digest, data, options = nil)
        __key_sign(handle, digest && Support.digest_name(digest), data, Handles.options(options))
      end

      def verify(digest, signature, data, options = nil)
        __key_verify(handle, digest && Support.digest_name(digest), signature, data, Handles.options(options))
      end

      def verify_raw(digest, signature, data, options = nil)
        __key_verify_raw(handle, digest && Support.digest_name(digest), signature, data, Handles.options(options))
      end

      def compare?(other)
        other = Support.key(other)
        raise TypeError, "cannot match different PKey types" unless type_name == __key_names(other)[0]

        __key_equals(handle, other)
      end

      def to_text
        [Handles::PAIR, Handles::PUBLIC].each do |parts|
          return encode(parts, "TEXT", nil)
        rescue PKeyError
          next
        end
        encode(Handles::PARAMETERS, "TEXT", nil)
      end

      private

      def handle = @__handle || raise("PKEY wasn't initialized!")
      def type_name = __key_names(handle)[0]
      def encode(parts, format, structure) = __key_encode(handle, parts, [format, structure], nil, "")

      def adopt(handle)
        @__handle = handle
      end

      def encode_private(format, structure, cipher, password)
        return encode(Handles::PAIR, format, structure) unless cipher

        password = yield(true) if password.nil? && defined?(yield)
        raise PKeyError, "a password is needed to encrypt a key" if password.nil?

        __key_encode(handle, Handles::PAIR, [format, structure], Support.cipher_name(cipher), password)
      end

      def transform(operation, digest, data, options)
        __key_transform(handle, operation, digest && Support.digest_name(digest), data, Handles.options(options))
      end
    end

    module_function

    def generate_key(model, options = nil, &) = Handles.wrap(Handles.generate(model, options, false, &))
    def generate_parameters(model, options = nil, &) = Handles.wrap(Handles.generate(model, options, true, &))
    def new_raw_private_key(kind, bytes) = Handles.wrap(__key_from_raw(kind.to_s, bytes, true))
    def new_raw_public_key(kind, bytes) = Handles.wrap(__key_from_raw(kind.to_s, bytes, false))

    def read(source, password = nil, &)
      Handles.wrap(Handles.read(source, password, &) || raise(PKeyError, "Could not parse PKey"))
    end
  end
end

require "openssl/pkey/classic"
require "openssl/pkey/ec"
