# builtin: true

# RSA, DSA and DH keys, which have methods from before the interface that all keys share.
module OpenSSL
  module PKey
    # What those and EC keys have in common.
    module Classic
      module ClassMethods
        private

        # Defines a reader for each number of the key, from OpenSSL's name for it.
        def numbers(**names)
          names.each { |reader, name| define_method(reader) { number(name) } }
          define_method(:params) { names.to_h { |reader, name| [reader.to_s, number(name)] } }
        end

        def immutable(*setters)
          setters.each do |setter|
            define_method(setter) { |*| raise PKeyError, "pkeys are immutable on OpenSSL 3.0" }
          end
        end
      end

      def self.included(base)
        base.extend(ClassMethods)
        base.include(OpenSSL::Marshal)
      end

      def to_der = private? ? encode(Handles::PAIR, "DER", "type-specific") : public_to_der

      def export(cipher = nil, password = nil, &)
        private? ? encode_private("PEM", "type-specific", cipher, password, &) : public_to_pem
      end
      alias to_pem export

      private

      def number(name) = __key_number(handle, name)&.then { |value| BN.new(value) }

      def load_key(kind, source, password, &)
        if source.nil?
          raise ArgumentError, "OpenSSL::PKey::#{kind}.new cannot be called without arguments; " \
                               "pkeys are immutable with OpenSSL 3.0"
        end
        found = Handles.read(source, password, kind, &) or raise PKeyError, "Neither PUB key nor PRIV key"
        raise PKeyError, "incorrect pkey type: #{__key_names(found)[1]}" unless __key_names(found)[0] == kind

        adopt(found)
      end

      # The secret that this key shares with the one that has the same parameters and these public bits.
      def derive_with(algorithm, bits) = derive(OpenSSL::PKey.read(DER.sequence(algorithm, DER.bits(bits))))
      def parameters_der = encode(Handles::PARAMETERS, "DER", "type-specific")
    end
    private_constant :Classic

    class RSA < PKey
      include Classic

      PKCS1_PADDING = 1
      SSLV23_PADDING = 2
      NO_PADDING = 3
      PKCS1_OAEP_PADDING = 4

      def self.generate(bits, exponent = 65_537, &) = new(__as_int(bits), exponent, &)

      numbers n: "n", e: "e", d: "d", p: "rsa-factor1", q: "rsa-factor2",
              dmp1: "rsa-exponent1", dmq1: "rsa-exponent2", iqmp: "rsa-coefficient1"
      immutable :set_key, :set_factors, :set_crt_params

      def initialize(source = nil, extra = nil, &)
        super()
        if Integer === source
          adopt(Handles.generate("RSA", { rsa_keygen_bits: source, rsa_keygen_pubexp: extra || 65_537 }, false, &))
        else
          load_key("RSA", source, extra, &)
        end
      end

      alias to_s export
      def public? = true
      def private? = !d.nil?
      def public_key = RSA.new(public_to_der)
      def public_encrypt(data, padding = PKCS1_PADDING) = encrypt(data, padded(padding))
      def public_decrypt(data, padding = PKCS1_PADDING) = verify_recover(nil, data, padded(padding))
      def private_encrypt(data, padding = PKCS1_PADDING) = need_private.sign_raw(nil, data, padded(padding))
      def private_decrypt(data, padding = PKCS1_PADDING) = need_private.decrypt(data, padded(padding))
      def sign_pss(digest, data, salt_length:, mgf1_hash:) = sign(digest, data, pss(salt_length, mgf1_hash, :max))

      def verify_pss(digest, signature, data, salt_length:, mgf1_hash:)
        verify(digest, signature, data, pss(salt_length, mgf1_hash, :auto))
      end

      private

      def need_private = private? ? self : raise(PKeyError, "private key needed")

      def padded(padding)
        mode = %w[pkcs1 sslv23 none oaep][padding - 1] if padding > 0
        { rsa_padding_mode: mode || raise(PKeyError, "unsupported padding mode") }
      end

      # `open_length` is the Symbol that may stand for a length here, beside `:digest`.
      def pss(salt_length, mask_digest, open_length)
        if Symbol === salt_length && ![:digest, open_length].include?(salt_length)
          raise PKeyError, "unsupported salt length type"
        end

        { rsa_padding_mode: "pss", rsa_pss_saltlen: salt_length, rsa_mgf1_md: Support.digest_name(mask_digest) }
      end
    end

    class DSA < PKey
      include Classic

      def self.generate(bits, &) = new(__as_int(bits), &)

      numbers p: "p", q: "q", g: "g", pub_key: "pub", priv_key: "priv"
      immutable :set_key, :set_pqg

      def initialize(source = nil, password = nil, &)
        super()
        if Integer === source
          options = { dsa_paramgen_bits: source, dsa_paramgen_q_bits: source < 2048 ? 160 : 256 }
          adopt(__key_generate(Handles.generate("DSA", options, true, &), [], false))
        else
          load_key("DSA", modernized(source), password, &)
        end
      end

      alias to_s export
      def public? = !pub_key.nil?
      def private? = !priv_key.nil?
      def public_key = DSA.new(public_to_der)
      def syssign(digest) = private? ? sign_raw(nil, digest) : raise(PKeyError, "Private DSA key needed!")
      def sysverify(digest, signature) = verify_raw(nil, signature, digest)

      private

      # OpenSSL no longer reads the label `DSA PUBLIC KEY`, whose body is the key and then its parameters.
      def modernized(source)
        old = DER.from_pem(source, ["DSA PUBLIC KEY"])[0] if String === source
        return source unless old

        key, *parameters = DER.parts(old)
        DER.sequence(DER.sequence(DER.oid("DSA"), DER.list(parameters)), DER.bits(key))
      end
    end

    class DH < PKey
      include Classic

      def self.generate(bits, generator = 2, &) = new(__as_int(bits), generator, &)

      numbers p: "p", q: "q", g: "g", pub_key: "pub", priv_key: "priv"
      immutable :set_key, :set_pqg, :generate_key!

      def initialize(source = nil, generator = nil, &)
        super()
        if Integer === source
          options = { dh_paramgen_prime_len: source, dh_paramgen_generator: generator || 2 }
          adopt(__key_generate(Handles.generate("DH", options, true, &), [], false))
        else
          load_key("DH", source, nil)
        end
      end

      def public? = !pub_key.nil?
      def private? = !priv_key.nil?
      def public_key = DH.new(to_der)
      def params_ok? = __key_is_sound(handle, "parameters")
      def compute_key(peer) = derive_with(DER.sequence(DER.oid("dhKeyAgreement"), to_der), DER.integer(peer))

      # Only its parameters are written.
      def to_der = parameters_der
      def export = encode(Handles::PARAMETERS, "PEM", "type-specific")
      alias to_pem export
      alias to_s export
    end
  end
end
