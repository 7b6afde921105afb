# builtin: true

# The extensions of certificates and CRLs, and the attributes of requests.
module OpenSSL
  module X509
    class Extension
      include Record
      include OpenSSL::Marshal

      def initialize(source, value = nil, critical = false)
        if value.nil?
          adopt(DER.load(source, "X509_EXTENSION", "X509::ExtensionError"))
        else
          self.oid = source
          self.value = value
          self.critical = critical
        end
      end

      def oid = DER.read(field(:oid))
      def value_der = DER.read(field(:value))
      def critical? = DER.read(field(:critical)) || false
      def to_a = [oid, value, critical?]
      def to_h = { "oid" => oid, "value" => value, "critical" => critical? }
      def to_s = "#{oid} = #{"critical, " if critical?}#{value.gsub("\n", ", ")}"

      def value
        __der_print("X509_EXTENSION", "X509::ExtensionError", to_der)
      rescue ExtensionError
        value_der.tr("^ -~\r\n", ".")
      end

      def oid=(name)
        change(oid: DER.oid(name, ExtensionError))
      end

      def value=(value)
        change(value: DER.octets(Support.bytes(value)))
      end

      def critical=(flag)
        change(critical: (DER.boolean(true) if flag))
      end

      private

      def assemble = DER.list(all_fields.values_at(:oid, :critical, :value))

      def split(der)
        oid, *critical, value = DER.parts(der)
        { oid:, critical: critical[0], value: }
      end

      module Helpers
        def find_extension(name) = extensions.find { |extension| extension.oid == name }

        private

        # The tree of an extension's value, which must have this universal tag.
        def decoded_extension(name, tag)
          tree = find_extension(name)&.then { |extension| ASN1.decode(extension.value_der) }
          return tree if tree.nil? || (tree.tag_class == :UNIVERSAL && tree.tag == tag)

          raise ASN1::ASN1Error, "invalid extension"
        end

        def with_tag(nodes, tag) = nodes.select { |node| node.tag_class == :CONTEXT_SPECIFIC && node.tag == tag }
        def uris_among(names) = with_tag(names, 6).map(&:value).then { |uris| uris unless uris.empty? }
      end

      module SubjectKeyIdentifier
        include Helpers

        def subject_key_identifier = decoded_extension("subjectKeyIdentifier", ASN1::OCTET_STRING)&.value
      end

      module AuthorityKeyIdentifier
        include Helpers

        def authority_key_identifier
          with_tag(decoded_extension("authorityKeyIdentifier", ASN1::SEQUENCE) || [], 0)[0]&.value
        end
      end

      module CRLDistributionPoints
        include Helpers

        def crl_uris
          points = decoded_extension("crlDistributionPoints", ASN1::SEQUENCE) or return
          names = with_tag(points.flat_map(&:value), 0).flat_map(&:value)
          uris_among(with_tag(names, 0).flat_map(&:value))
        end
      end

      module AuthorityInfoAccess
        include Helpers

        def ca_issuer_uris = access_uris("caIssuers")
        def ocsp_uris = access_uris("OCSP")

        private

        def access_uris(kind)
          accesses = decoded_extension("authorityInfoAccess", ASN1::SEQUENCE) or return
          uris_among(accesses.map(&:value).filter_map { |method, place| place if method.value == kind })
        end
      end
    end

    # Makes extensions from their descriptions in OpenSSL's configuration language.
    class ExtensionFactory
      attr_accessor :issuer_certificate, :subject_certificate, :subject_request, :crl, :config

      def initialize(issuer_certificate = nil, subject_certificate = nil, subject_request = nil, crl = nil)
        @issuer_certificate = issuer_certificate
        @subject_certificate = subject_certificate
        @subject_request = subject_request
        @crl = crl
      end

      def create_ext(name, value, critical = false)
        name = __oid_find(name)&.dig(1, 0) || name
        sources = [issuer_certificate, subject_certificate, subject_request, crl].map { |source| source&.to_der }
        settings = config && Support.expect(config, Config).__send__(:handle)
        value = "#{"critical," if critical}#{__as_string(value)}"
        Support.adopt(Extension, __extension_new(name, value, settings, sources))
      end

      def create_extension(*arguments)
        return create_ext(*arguments) unless arguments.size == 1

        case (description = arguments[0])
        when Array then create_ext_from_array(description)
        when Hash then create_ext_from_hash(description)
        else create_ext_from_string(description)
        end
      end

      def create_ext_from_array(parts)
        raise ExtensionError, "unexpected array form" if parts.size > 3

        create_ext(*parts)
      end

      def create_ext_from_hash(parts) = create_ext(*parts.values_at("oid", "value", "critical"))
      def create_ext_from_string(line) = create_ext(*line.split("=", 2).map(&:strip))
    end

    class Attribute
      include Record
      include OpenSSL::Marshal

      def initialize(source, value = nil)
        if value.nil?
          adopt(DER.load(source, "X509_ATTRIBUTE", "X509::AttributeError"))
        else
          self.oid = source
          self.value = value
        end
      end

      def oid = DER.read(field(:oid))
      def value = ASN1.decode(field(:value))

      def oid=(name)
        change(oid: DER.oid(name, AttributeError))
      end

      def value=(set)
        der = Support.expect(set, ASN1::ASN1Data).to_der
        raise AttributeError, "attribute value must be ASN1::Set" unless ASN1::Set === ASN1.decode(der)

        change(value: DER.set(DER.parts(der)))
      end

      private

      def assemble = DER.list(all_fields.values_at(:oid, :value))
      def split(der) = %i[oid value].zip(DER.parts(der)).to_h
    end
  end
end
