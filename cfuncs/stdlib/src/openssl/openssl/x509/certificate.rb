# builtin: true

# Certificates, requests for them, and lists of those that are revoked.
module OpenSSL
  module X509
    # The version that a structure has, which is 0 if it names none.
    module Versioned
      def version = DER.read(field(:version)).to_i

      def version=(number)
        raise OpenSSL.const_get(der_format[1]), "version must be >= 0!" if (number = __as_int(number)) < 0

        change(version: (DER.integer(number) unless number == 0))
      end
    end
    private_constant :Versioned

    class Certificate
      include Record
      include Signed
      include Versioned
      include OpenSSL::Marshal
      include Extension::SubjectKeyIdentifier
      include Extension::AuthorityKeyIdentifier
      include Extension::CRLDistributionPoints
      include Extension::AuthorityInfoAccess

      LABELS = ["CERTIFICATE", "X509 CERTIFICATE", "TRUSTED CERTIFICATE"].freeze
      private_constant :LABELS

      class << self
        def load_file(path) = load(File.binread(path))

        def load(source)
          bytes = Support.bytes(source)
          blocks = bytes.getbyte(0) == DER::SEQUENCE && bytes.getbyte(1) >= 0x80 ? [bytes] : DER.from_pem(bytes, LABELS)
          raise CertificateError, "No certificates found in file" if blocks.empty?

          blocks.map { |der| new(der) }
        end
      end

      fields serial: :number, issuer: :name, subject: :name, not_before: :time, not_after: :time, public_key: :key
      list(:extensions, :add_extension) { Extension }

      def initialize(source = nil)
        super
        change(serial: DER.integer(0), issuer: Signed::NO_NAME, subject: Signed::NO_NAME) if source.nil?
      end

      def tbs_bytes = DER.parts(to_der)[0]
      def inspect = "#<#{self.class}: #{shown.map { |name, value| "#{name}=#{value.inspect}" }.join(", ")}>"

      def check_private_key(key)
        raise ArgumentError, "private key is needed" if key.respond_to?(:private?) && !key.private?

        !field(:public_key).nil? && __key_equals(Support.key(public_key), Support.key(key))
      end

      def pretty_print(printer)
        printer.object_group(self) do
          printer.breakable
          printer.seplist(shown) do |name, value|
            printer.text("#{name}=")
            printer.pp(value)
          end
        end
      end

      private

      def der_format = ["X509", "X509::CertificateError", LABELS]
      def shown = { subject:, issuer:, serial:, not_before:, not_after: }

      def split_body(parts)
        version = DER.tagged(parts, 0)
        serial, body_algorithm, issuer, validity, subject, public_key = parts.shift(6)
        not_before, not_after = DER.parts(validity)
        unique_ids = [DER.optional(parts, 0x81), DER.optional(parts, 0x82)]
        extensions = DER.parts(DER.tagged(parts, 3))
        { version:, serial:, body_algorithm:, issuer:, not_before:, not_after:, subject:, public_key:, unique_ids:,
          extensions: }
      end

      def assemble_body
        DER.sequence(
          DER.explicit(0, field(:version)), field(:serial), field(:body_algorithm) || Signed::NO_ALGORITHM,
          field(:issuer),
          DER.sequence(field(:not_before) || Signed::NO_TIME, field(:not_after) || Signed::NO_TIME), field(:subject),
          field(:public_key) || Signed::NO_KEY, *field(:unique_ids), DER.explicit(3, unless_empty(field(:extensions)))
        )
      end
    end

    class Request
      include Record
      include Signed
      include Versioned
      include OpenSSL::Marshal

      fields subject: :name, public_key: :key
      list(:attributes, :add_attribute) { Attribute }

      def initialize(source = nil)
        super
        change(subject: Signed::NO_NAME) if source.nil?
      end

      private

      def der_format = ["X509_REQ", "X509::RequestError", ["CERTIFICATE REQUEST", "NEW CERTIFICATE REQUEST"]]

      def split_body(parts)
        version, subject, public_key, attributes = parts
        { version:, subject:, public_key:, attributes: DER.parts(attributes) }
      end

      def assemble_body
        attributes = DER.retag(0xa0, DER.set(field(:attributes) || []))
        DER.sequence(DER.integer(version), field(:subject), field(:public_key) || Signed::NO_KEY, attributes)
      end
    end

    class Revoked
      include Record

      fields serial: :number, time: :time
      list(:extensions, :add_extension) { Extension }

      def initialize = change(serial: DER.integer(0))

      private

      def assemble = DER.sequence(field(:serial), field(:time) || Signed::NO_TIME, unless_empty(field(:extensions)))

      def split(der)
        serial, time, extensions = DER.parts(der)
        { serial:, time:, extensions: DER.parts(extensions) }
      end
    end

    class CRL
      include Record
      include Signed
      include Versioned
      include OpenSSL::Marshal
      include Extension::AuthorityKeyIdentifier

      fields issuer: :name, last_update: :time, next_update: :time
      list(:extensions, :add_extension) { Extension }
      list(:revoked, :add_revoked) { Revoked }

      def initialize(source = nil)
        super
        change(issuer: Signed::NO_NAME) if source.nil?
      end

      private

      def der_format = ["X509_CRL", "X509::CRLError", ["X509 CRL"]]

      def split_body(parts)
        version = DER.optional(parts, ASN1::INTEGER)
        body_algorithm, issuer, last_update = parts.shift(3)
        next_update = DER.optional(parts, ASN1::UTCTIME, ASN1::GENERALIZEDTIME)
        revoked = DER.parts(DER.optional(parts, DER::SEQUENCE))
        { version:, body_algorithm:, issuer:, last_update:, next_update:, revoked:,
          extensions: DER.parts(DER.tagged(parts, 0)) }
      end

      def assemble_body
        entries = revoked.sort_by { |entry| entry.serial.to_i }.map(&:to_der)
        DER.sequence(
          field(:version), field(:body_algorithm) || Signed::NO_ALGORITHM, field(:issuer),
          field(:last_update) || Signed::NO_TIME,
          field(:next_update), unless_empty(entries), DER.explicit(0, unless_empty(field(:extensions)))
        )
      end
    end
  end
end
