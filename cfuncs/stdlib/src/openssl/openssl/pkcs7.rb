# builtin: true

require "openssl"
require "openssl/record"

module OpenSSL
  # A signed or an encrypted message, as RFC 2315 lays it out.
  class PKCS7
    include Record

    class PKCS7Error < OpenSSLError; end

    TEXT = 0x1
    NOCERTS = 0x2
    NOSIGS = 0x4
    NOCHAIN = 0x8
    NOINTERN = 0x10
    NOVERIFY = 0x20
    DETACHED = 0x40
    BINARY = 0x80
    NOATTR = 0x100
    NOSMIMECAP = 0x200

    TYPES = {
      data: "pkcs7-data", signed: "pkcs7-signedData", enveloped: "pkcs7-envelopedData",
      signedAndEnveloped: "pkcs7-signedAndEnvelopedData", digest: "pkcs7-digestData", encrypted: "pkcs7-encryptedData"
    }.freeze
    private_constant :TYPES

    # What names the certificate of a signer or a recipient.
    module Party
      def to_der = @__der&.dup || raise(PKCS7Error, "it is made only once the message has its data")
      def issuer = @__certificate&.issuer || Support.adopt(X509::Name, DER.parts(DER.parts(@__der)[1])[0])
      def serial = @__certificate&.serial || DER.read(DER.parts(DER.parts(@__der)[1])[1])

      private

      def certificate = @__certificate

      def adopt(der)
        @__der = der
      end
    end
    private_constant :Party

    class SignerInfo
      include Party

      def initialize(certificate, key, digest)
        @__certificate = Support.expect(certificate, X509::Certificate)
        @__key = Support.expect(key, PKey::PKey)
        @__digest = Support.digest_name(digest)
      end

      def signed_time
        attributes = DER.parts(DER.optional(DER.parts(to_der).drop(3), 0xa0)).map { |attribute| DER.parts(attribute) }
        found = attributes.assoc(DER.oid("signingTime")) or raise PKCS7Error, "no signing time attribute"
        DER.read(DER.parts(found[1])[0])
      end

      private

      def digest_algorithm = @__der ? DER.parts(@__der)[2] : DER.algorithm(@__digest)

      # Signs the content, or with `attributes` those and the content's digest, unless it has signed before.
      def sign(content, attributes)
        return if @__der

        if attributes
          all = { **attributes, "messageDigest" => DER.octets(Digest.digest(@__digest, content)) }
          content = DER.set(all.map { |name, value| DER.sequence(DER.oid(name), DER.set([value])) })
        end
        algorithm = if PKey::RSA === @__key
                      DER.algorithm("rsaEncryption")
                    else
                      __key_signature_algorithm(
                        Support.key(@__key), @__digest
                      )
                    end
        signature = DER.octets(@__key.sign(@__digest, content))
        adopt(DER.sequence(DER.integer(1), DER.sequence(issuer.to_der, DER.integer(serial)), digest_algorithm,
                           attributes && DER.retag(0xa0, content), algorithm, signature))
      end
    end

    class RecipientInfo
      include Party

      def initialize(certificate)
        @__certificate = Support.expect(certificate, X509::Certificate)
      end

      def enc_key = DER.read(DER.parts(to_der)[3])
    end

    class << self
      def sign(certificate, key, data, others = nil, flags = 0)
        raise PKCS7Error, "private key does not match certificate" unless certificate.check_private_key(key)

        message = new
        message.type = :signed
        message.detached = flags.anybits?(DETACHED)
        message.certificates = [certificate, *others] if flags.nobits?(NOCERTS)
        message.add_signer(SignerInfo.new(certificate, key, "SHA256"))
        message.__send__(:sign_content, canonical(Support.bytes(data), flags), flags.nobits?(NOATTR))
        message.tap { message.__send__(:keep_data, data) }
      end

      def encrypt(recipients, data, cipher = nil, flags = 0)
        raise ArgumentError, "a cipher is needed: the former default, RC2-40-CBC, is insecure" unless cipher

        der = __pkcs7_encrypt(Support.certificates(recipients), Support.bytes(data), Support.cipher_name(cipher), flags)
        Support.adopt(self, der).tap { |message| message.__send__(:keep_data, data) }
      end

      def read_smime(source)
        der, content = __smime_read(Support.bytes(source))
        new(der).tap { |message| message.__send__(:keep_data, content) }
      end

      def write_smime(message, data = nil, flags = 0)
        data ||= Support.expect(message, PKCS7).data
        flags = (flags || 0) | (data && message.detached? ? DETACHED : 0)
        __smime_write(message.to_der, data && Support.bytes(data), flags)
      end

      private

      # As mail has it: lines end in CRLF.
      def canonical(bytes, flags)
        return bytes if flags.anybits?(BINARY)

        lines = bytes.each_line.map { |line| line.end_with?("\n") ? "#{line.chomp}\r\n" : line }
        DER.join([("Content-Type: text/plain\r\n\r\n" if flags.anybits?(TEXT)), *lines])
      end
    end

    attr_reader :data
    attr_accessor :error_string

    def initialize(source = nil)
      @data = @error_string = nil
      return if source.nil?

      adopt(DER.load(source, "PKCS7", "PKCS7::PKCS7Error", ["PKCS7", "PKCS #7 SIGNED DATA"]))
      raise PKCS7Error, "No content in PKCS7 data" unless DER.parts(to_der)[1]
    end

    def type = field(:type)
    def detached? = type == :signed && (field(:is_detached) || false)
    def detached = detached?
    def to_pem = DER.to_pem("PKCS7", to_der)
    alias to_s to_pem
    def to_text = __der_print("PKCS7", "PKCS7::PKCS7Error", to_der)
    def certificates = field(:certificates)&.map { |der| Support.adopt(X509::Certificate, der) }
    def crls = field(:crls)&.map { |der| Support.adopt(X509::CRL, der) }
    def signers = [*field(:signers)]
    def recipients = [*field(:recipients)]

    def add_certificate(certificate)
      as(:signed, certificates: [*field(:certificates), Support.certificate(certificate)])
    end

    def add_crl(list) = as(:signed, crls: [*field(:crls), Support.expect(list, X509::CRL).to_der])
    def add_signer(signer) = as(:signed, signers: [*signers, Support.expect(signer, SignerInfo)])
    def add_recipient(recipient) = as(:enveloped, recipients: [*recipients, Support.expect(recipient, RecipientInfo)])

    def type=(name)
      raise PKCS7Error, "unknown type \"#{name}\"" unless TYPES.key?(name.to_sym)

      adopt(nil)
      change(type: name.to_sym)
    end

    def detached=(flag)
      raise PKCS7Error, "must specify a boolean" unless [true, false].include?(flag)

      as(:signed, is_detached: flag)
    end

    def certificates=(list)
      as(:signed, certificates: Support.certificates(list))
    end

    def crls=(lists)
      as(:signed, crls: lists.map { |list| Support.expect(list, X509::CRL).to_der })
    end

    def cipher=(cipher)
      as(:enveloped, cipher: Support.cipher_name(cipher))
    end

    def add_data(data)
      bytes = Support.bytes(data)
      case type
      when :data then change(content: DER.octets(bytes))
      when :signed then sign_content(bytes, false)
      when :enveloped then encrypt_content(bytes)
      else raise NotImplementedError, "OpenSSL::PKCS7#add_data is not implemented for #{type.inspect}"
      end
      keep_data(nil)
      data
    end
    alias data= add_data

    def verify(others, store, content = nil, flags = 0)
      content ||= data if detached?
      arguments = [Support.certificates(others), Support.store(store), content && Support.bytes(content), flags || 0]
      @data = __pkcs7_verify(to_der, *arguments)
      @error_string = nil
      true
    rescue PKCS7Error => error
      @data = "".b
      @error_string = error.message
      false
    end

    def decrypt(key, certificate = nil, flags = 0)
      __pkcs7_decrypt(to_der, Support.key(key), certificate && Support.certificate(certificate), flags || 0)
    end

    private

    def as(wanted, changes) = type == wanted ? change(changes) : raise(PKCS7Error, "wrong content type")

    def keep_data(data)
      @data = data
    end

    def sign_content(bytes, has_attributes, content_type = "pkcs7-data", extra_attributes = {})
      attributes = { "contentType" => DER.oid(content_type), "signingTime" => DER.time(Time.now), **extra_attributes }
      signers.each { |signer| signer.__send__(:sign, bytes, (attributes if has_attributes)) }
      change(content_type: DER.oid(content_type), content: DER.octets(bytes))
    end

    def encrypt_content(bytes)
      cipher = field(:cipher) or raise PKCS7Error, "cipher not initialized"
      certificates = recipients.map { |recipient| recipient.__send__(:certificate) }
      adopt(PKCS7.encrypt(certificates, bytes, cipher, BINARY).to_der)
    end

    def split(der)
      id, body = DER.parts(der)
      type = TYPES.key(DER.read(id))
      parts = %i[signed enveloped].include?(type) ? DER.parts(DER.contents(body)) : []
      case type
      when :signed then { type:, **split_signed(parts.drop(2)) }
      when :enveloped then { type:, recipients: DER.parts(parts[1]).map { |part| Support.adopt(RecipientInfo, part) } }
      else { type:, content: DER.contents(body) }
      end
    end

    def split_signed(parts)
      inner = DER.parts(parts.shift)
      content_type = inner.shift
      content = DER.tagged(inner, 0)
      certificates, crls = [0xa0, 0xa1].map { |tag| DER.optional(parts, tag)&.then { |list| DER.parts(list) } }
      signers = DER.parts(parts[0]).map { |part| Support.adopt(SignerInfo, part) }
      { content_type:, content:, is_detached: content.nil?, certificates:, crls:, signers: }
    end

    def assemble
      raise PKCS7Error, "the message has no type" unless type

      DER.sequence(DER.oid(TYPES[type]), DER.explicit(0, type == :signed ? assemble_signed : field(:content)))
    end

    def assemble_signed
      content_type = field(:content_type) || DER.oid("pkcs7-data")
      DER.sequence(
        DER.integer(content_type == DER.oid("pkcs7-data") ? 1 : 3),
        DER.set(signers.map { |signer| signer.__send__(:digest_algorithm) }.uniq),
        DER.sequence(content_type, DER.explicit(0, (field(:content) unless detached?))),
        *[0xa0, 0xa1].zip(all_fields.values_at(:certificates, :crls)).map do |tag, list|
          list && DER.wrap(tag, DER.join(list))
        end,
        DER.set(signers.map(&:to_der))
      )
    end
  end
end
