# builtin: true

# Trusted timestamps, as RFC 3161 lays them out.
require "openssl"
require "openssl/record"

module OpenSSL
  module Timestamp
    class TimestampError < OpenSSLError; end

    # What the three structures share. Each has a `kind`, which is OpenSSL's name for its type.
    module Structure
      def to_text = __der_print(kind, "Timestamp::TimestampError", to_der)

      private

      # Printing it is what makes OpenSSL check it.
      def read(source)
        adopt(Support.bytes(source))
        to_text
      end
    end

    # What a request and a token both tell.
    module Imprint
      def version = DER.read(field(:version)).to_i
      def algorithm = DER.read(DER.parts(field(:algorithm))[0]) || "NULL"
      def message_imprint = DER.read(field(:digest)) || "".b
      def policy_id = DER.read(field(:policy))
      def nonce = DER.read(field(:nonce))

      private

      def split_imprint(der) = %i[algorithm digest].zip(DER.parts(der)).to_h
    end
    private_constant :Structure, :Imprint

    class Request
      include Record
      include Structure
      include Imprint

      def initialize(source = nil)
        if source
          read(source)
        else
          change(version: DER.integer(1), wants_certificate: DER.boolean(true))
        end
      end

      def cert_requested? = DER.read(field(:wants_certificate)) || false

      def version=(number)
        raise TimestampError, "version must be >= 0!" if __as_int(number) < 0

        change(version: DER.integer(__as_int(number)))
      end

      def algorithm=(name)
        change(algorithm: DER.algorithm(name))
      end

      def message_imprint=(digest)
        change(digest: DER.octets(digest))
      end

      def policy_id=(name)
        change(policy: DER.oid(name))
      end

      def nonce=(number)
        change(nonce: DER.integer(number))
      end

      def cert_requested=(flag)
        change(wants_certificate: (DER.boolean(true) if flag))
      end

      private

      def kind = "TS_REQ"

      def assemble
        raise TimestampError, "Message imprint missing algorithm" unless field(:algorithm)
        raise TimestampError, "Message imprint missing hashed message" unless field(:digest)

        imprint = DER.sequence(field(:algorithm), field(:digest))
        DER.sequence(field(:version), imprint, *all_fields.values_at(:policy, :nonce, :wants_certificate))
      end

      def split(der)
        version, imprint, *rest = DER.parts(der)
        policy, nonce, wants_certificate = [ASN1::OBJECT, ASN1::INTEGER, ASN1::BOOLEAN].map do |tag|
          DER.optional(rest, tag)
        end
        { version:, **split_imprint(imprint), policy:, nonce:, wants_certificate: }
      end
    end

    class TokenInfo
      include Record
      include Structure
      include Imprint

      def initialize(source) = read(source)

      def serial_number = DER.read(field(:serial))
      def gen_time = DER.read(field(:time))
      def ordering = DER.read(field(:ordering)) || false

      # In seconds.
      def accuracy
        field(:accuracy)&.then do |der|
          parts = DER.parts(der)
          { ASN1::INTEGER => 1, 0x80 => 1000r, 0x81 => 1_000_000r }.sum do |tag, divisor|
            DER.optional(parts, tag)&.then { |part| DER.read(DER.retag(ASN1::INTEGER, part)).to_i / divisor } || 0
          end
        end
      end

      private

      def kind = "TS_TST_INFO"

      def split(der)
        version, policy, imprint, serial, time, *rest = DER.parts(der)
        accuracy, ordering, nonce = [DER::SEQUENCE, ASN1::BOOLEAN, ASN1::INTEGER].map { |tag| DER.optional(rest, tag) }
        { version:, policy:, **split_imprint(imprint), serial:, time:, accuracy:, ordering:, nonce: }
      end
    end

    class Response
      include Record
      include Structure

      %w[GRANTED GRANTED_WITH_MODS REJECTION WAITING REVOCATION_WARNING REVOCATION_NOTIFICATION]
        .each_with_index { |name, code| const_set(name, code) }
      # The failure that each bit stands for.
      FAILURES = {
        0 => :BAD_ALG, 2 => :BAD_REQUEST, 5 => :BAD_DATA_FORMAT, 14 => :TIME_NOT_AVAILABLE, 15 => :UNACCEPTED_POLICY,
        16 => :UNACCEPTED_EXTENSION, 17 => :ADD_INFO_NOT_AVAILABLE, 25 => :SYSTEM_FAILURE
      }.freeze
      private_constant :FAILURES

      def initialize(source) = read(source)

      def status = DER.read(field(:status))
      def status_text = DER.parts(field(:texts)).map { |text| DER.read(text) }
      def failure_info = FAILURES[DER.read(field(:failure))&.unpack1("B*")&.index("1")]
      def token = field(:token)&.then { |der| PKCS7.new(der) }
      def token_info = token&.then { |message| TokenInfo.new(DER.read(message.__send__(:field, :content))) }

      def tsa_certificate
        message = token or return
        signer = message.signers[0] or return
        message.certificates&.find { |found| found.serial == signer.serial && found.issuer == signer.issuer }
      end

      def verify(request, store, others = nil)
        __timestamp_verify(to_der, Support.expect(request, Request).to_der, Support.certificates(others),
                           Support.store(store))
        self
      end

      private

      def kind = "TS_RESP"

      def split(der)
        outcome, token = DER.parts(der)
        status, *rest = DER.parts(outcome)
        { status:, texts: DER.optional(rest, DER::SEQUENCE), failure: rest[0], token: }
      end
    end

    # What an authority answers requests with.
    class Factory
      attr_accessor :allowed_digests, :default_policy_id, :serial_number, :gen_time, :additional_certs

      def create_timestamp(key, certificate, request)
        _version, imprint = DER.parts(Support.expect(request, Request).to_der)
        policy = request.policy_id || default_policy_id
        check_settings(certificate, policy)
        return rejection("Message digest algorithm is not supported.") unless allows?(request)

        info = DER.sequence(DER.integer(1), DER.oid(policy), imprint, DER.integer(serial_number),
                            DER.generalized_time(gen_time), request.nonce && DER.integer(request.nonce))
        token = sign(info, key, certificate, request.cert_requested?)
        Response.new(DER.sequence(DER.sequence(DER.integer(Response::GRANTED)), token.to_der))
      end

      private

      def check_settings(certificate, policy)
        raise TimestampError, "@serial_number must be set." unless serial_number
        raise TimestampError, "@gen_time must be set." unless gen_time
        raise TimestampError, "No policy id in the request and no default policy set" unless policy

        usage = Support.expect(certificate, X509::Certificate).find_extension("extendedKeyUsage")
        return if usage&.critical? && DER.parts(usage.value_der) == [DER.oid("timeStamping")]

        raise TimestampError, "Certificate does not contain the timestamping extension"
      end

      def allows?(request)
        digests = Array === allowed_digests ? allowed_digests.map { |digest| Digest.new(digest) } : []
        digests.any? { |digest| digest.name == request.algorithm && digest.size == request.message_imprint.bytesize }
      end

      def rejection(text)
        bad_algorithm = DER.wrap(ASN1::BIT_STRING, "\x07\x80")
        texts = DER.sequence(DER.wrap(ASN1::UTF8STRING, text))
        Response.new(DER.sequence(DER.sequence(DER.integer(Response::REJECTION), texts, bad_algorithm)))
      end

      def sign(info, key, certificate, includes_certificates)
        token = PKCS7.new
        token.type = :signed
        token.certificates = [certificate, *additional_certs].uniq(&:to_der) if includes_certificates
        token.add_signer(PKCS7::SignerInfo.new(certificate, key, "SHA256"))
        identity = DER.sequence(DER.sequence(DER.sequence(DER.octets(Digest.digest("SHA256", certificate.to_der)))))
        token.__send__(:sign_content, info, true, "id-smime-ct-TSTInfo", "id-smime-aa-signingCertificateV2" => identity)
      end
    end
  end
end
