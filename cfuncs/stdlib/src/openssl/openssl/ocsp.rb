# builtin: true

# Asking whether a certificate is revoked, and answering, as RFC 6960 lays it out.
require "openssl"
require "openssl/record"

module OpenSSL
  module OCSP
    class OCSPError < OpenSSLError; end

    %w[NOCERTS NOINTERN NOSIGS NOCHAIN NOVERIFY NOEXPLICIT NOCASIGN NODELEGATED NOCHECKS TRUSTOTHER RESPID_KEY NOTIME]
      .each_with_index { |name, bit| const_set(name, 1 << bit) }
    {
      V_CERTSTATUS: %w[GOOD REVOKED UNKNOWN], V_RESPID: %w[NAME KEY],
      RESPONSE_STATUS: %w[SUCCESSFUL MALFORMEDREQUEST INTERNALERROR TRYLATER],
      REVOKED_STATUS: %w[UNSPECIFIED KEYCOMPROMISE CACOMPROMISE AFFILIATIONCHANGED SUPERSEDED CESSATIONOFOPERATION
                         CERTIFICATEHOLD]
    }.each { |prefix, names| names.each_with_index { |name, code| const_set("#{prefix}_#{name}", code) } }
    RESPONSE_STATUS_SIGREQUIRED = 5
    RESPONSE_STATUS_UNAUTHORIZED = 6
    REVOKED_STATUS_NOSTATUS = -1
    REVOKED_STATUS_REMOVEFROMCRL = 8

    # What requests and responses share. Each has a `kind`, which is OpenSSL's name for its type.
    module Message
      def initialize(source = nil)
        adopt(DER.load(source, kind, "OCSP::OCSPError")) unless source.nil?
      end

      def add_nonce(bytes = nil)
        add_nonce_extension(X509::Extension.new("Nonce", DER.octets(bytes || __ssl_random(16))))
      end

      def verify(others, store, flags = 0)
        __ocsp_verify(kind, to_der, Support.certificates(others), Support.store(store), flags || 0)
      end

      private

      def add_nonce_extension(extension)
        change(extensions: [*field(:extensions)] - [nonce&.to_der] + [extension.to_der])
      end

      def nonce
        extensions = [*field(:extensions)].map { |der| Support.adopt(X509::Extension, der) }
        extensions.find { |extension| extension.oid == "Nonce" }
      end

      # The algorithm, the signature and the certificates that follow the body.
      def seal(certificate, key, others, flags, digest)
        raise OCSPError, "private key does not match certificate" unless certificate.check_private_key(key)

        digest = digest ? Support.digest_name(digest) : ("SHA256" unless key.instance_of?(PKey::PKey))
        chain = DER.list(Support.certificates([certificate, *others])) if others && (flags || 0).nobits?(NOCERTS)
        algorithm = __key_signature_algorithm(Support.key(key), digest)
        change(seal: [algorithm, DER.bits(key.sign(digest, assemble_body)), DER.explicit(0, chain)])
      end
    end
    private_constant :Message

    class CertificateId
      def initialize(subject, issuer = nil, digest = nil)
        if issuer.nil?
          @__der = DER.load(subject, "OCSP_CERTID", "OCSP::OCSPError")
        else
          digest = Support.digest_name(digest || "SHA1")
          key = DER.read(DER.parts(issuer.public_key.public_to_der)[1])
          hashes = [subject.issuer.to_der, key].map { |bytes| DER.octets(Digest.digest(digest, bytes)) }
          @__der = DER.sequence(DER.algorithm(Digest.new(digest).name), *hashes, DER.integer(subject.serial))
        end
      end

      def to_der = @__der.dup
      def hash_algorithm = DER.long_name(DER.parts(DER.parts(@__der)[0])[0])
      def issuer_name_hash = DER.read(DER.parts(@__der)[1]).unpack1("H*")
      def issuer_key_hash = DER.read(DER.parts(@__der)[2]).unpack1("H*")
      def serial = DER.read(DER.parts(@__der)[3])

      def cmp_issuer(other)
        %i[hash_algorithm issuer_name_hash issuer_key_hash].all? do |part|
          __send__(part) == other.__send__(part)
        end
      end

      def cmp(other) = cmp_issuer(other) && serial == other.serial
    end

    class Request
      include Record
      include Message

      def add_certid(id) = change(requests: [*field(:requests), DER.sequence(Support.expect(id, CertificateId).to_der)])
      def certid = field(:requests)&.map { |request| CertificateId.new(DER.parts(request)[0]) }
      def signed? = !field(:seal).nil?

      def sign(certificate, key, others = nil, flags = 0, digest = nil)
        change(requestor: DER.explicit(4, certificate.subject.to_der))
        seal(certificate, key, others, flags, digest)
      end

      # 1 if the nonces match and 0 if not; -1 if only this has one, 3 if only the response has, and 2 if neither.
      def check_nonce(response)
        own, other = [nonce, Support.expect(response, BasicResponse).__send__(:nonce)].map { |found| found&.value_der }
        return other ? 3 : 2 unless own
        return -1 unless other

        own == other ? 1 : 0
      end

      private

      def kind = "OCSP_REQUEST"
      def assemble = DER.sequence(assemble_body, DER.explicit(0, unless_empty(field(:seal))))

      def assemble_body
        DER.sequence(DER.explicit(1, field(:requestor)), DER.list([*field(:requests)]),
                     DER.explicit(2, unless_empty(field(:extensions))))
      end

      def split(der)
        body, *rest = DER.parts(der)
        parts = DER.parts(body)
        DER.tagged(parts, 0)
        { requestor: DER.tagged(parts, 1), requests: DER.parts(parts.shift),
          extensions: DER.parts(DER.tagged(parts, 2)), seal: DER.tagged(rest, 0)&.then { |seal| DER.parts(seal) } }
      end
    end

    class SingleResponse
      include Record

      def initialize(source) = adopt(DER.load(source, "OCSP_SINGLERESP", "OCSP::OCSPError"))

      def certid = CertificateId.new(field(:id))
      def cert_status = field(:status).getbyte(0) & 0x1f
      def this_update = DER.read(field(:this_update))
      def next_update = DER.read(field(:next_update))
      def extensions = field(:extensions).map { |der| Support.adopt(X509::Extension, der) }
      def revocation_time = DER.read(revocation[0])
      def revocation_reason = DER.read(DER.tagged(revocation.drop(1), 0))&.to_i || REVOKED_STATUS_NOSTATUS

      # `slack` allows for clocks that differ, and `oldest` limits the age. Both are in seconds.
      def check_validity(slack = 0, oldest = -1)
        now = Time.now
        return false if this_update > now + slack || (oldest >= 0 && this_update < now - oldest)

        next_update.nil? || (next_update >= now - slack && next_update >= this_update)
      end

      private

      def revocation
        raise OCSPError, "certificate is not revoked" unless cert_status == V_CERTSTATUS_REVOKED

        DER.parts(field(:status))
      end

      def split(der)
        id, status, this_update, *rest = DER.parts(der)
        { id:, status:, this_update:, next_update: DER.tagged(rest, 0), extensions: DER.parts(DER.tagged(rest, 1)) }
      end
    end

    class BasicResponse
      include Record
      include Message

      def responses = [*field(:responses)].map { |der| Support.adopt(SingleResponse, der) }
      def find_response(id) = responses.find { |response| response.certid.cmp(id) }

      def copy_nonce(request)
        extension = Support.expect(request, Request).__send__(:nonce) or return 2
        add_nonce_extension(extension)
        1
      end

      # A time is a Time, or seconds from now.
      def add_status(id, status, reason, revoked_at, this_update, next_update, extensions)
        raise ArgumentError, "invalid status: #{status}" unless status.between?(V_CERTSTATUS_GOOD, V_CERTSTATUS_UNKNOWN)

        verdict = status == V_CERTSTATUS_REVOKED ? revocation(reason, revoked_at) : DER.wrap(0x80 | status, "")
        extensions = unless_empty(extensions&.map { |extension| Support.expect(extension, X509::Extension).to_der })
        response = DER.sequence(Support.expect(id, CertificateId).to_der, verdict, moment(this_update),
                                DER.explicit(0, next_update && moment(next_update)), DER.explicit(1, extensions))
        change(responses: [*field(:responses), response])
      end

      def status
        responses.map do |one|
          revocation = one.cert_status == V_CERTSTATUS_REVOKED ? [one.revocation_reason, one.revocation_time] : [0, nil]
          [one.certid, one.cert_status, *revocation, one.this_update, one.next_update, one.extensions]
        end
      end

      def sign(certificate, key, others = nil, flags = 0, digest = nil)
        key_hash = Digest.digest("SHA1", DER.read(DER.parts(certificate.public_key.public_to_der)[1]))
        by_key = (flags || 0).anybits?(RESPID_KEY)
        change(responder: by_key ? DER.explicit(2, DER.octets(key_hash)) : DER.explicit(1, certificate.subject.to_der))
        change(produced_at: moment(0))
        seal(certificate, key, others, flags, digest)
      end

      private

      def kind = "OCSP_BASICRESP"
      def moment(time) = DER.generalized_time(Integer === time ? Time.now + time : time)
      def assemble = DER.sequence(assemble_body, *(field(:seal) || raise(OCSPError, "the response is not signed")))

      def revocation(reason, time)
        reason = DER.enumerated(reason) unless reason == REVOKED_STATUS_NOSTATUS
        DER.wrap(0xa1, DER.join([moment(time), (DER.explicit(0, reason) if String === reason)]))
      end

      def assemble_body
        DER.sequence(field(:responder), field(:produced_at), DER.list([*field(:responses)]),
                     DER.explicit(1, unless_empty(field(:extensions))))
      end

      def split(der)
        body, *seal = DER.parts(der)
        parts = DER.parts(body)
        DER.tagged(parts, 0)
        responder, produced_at, responses = parts.shift(3)
        { responder:, produced_at:, responses: DER.parts(responses), extensions: DER.parts(DER.tagged(parts, 1)),
          seal: }
      end
    end

    class Response
      def self.create(status, basic = nil)
        body = basic && DER.sequence(DER.oid("basicOCSPResponse"),
                                     DER.octets(Support.expect(basic, BasicResponse).to_der))
        new(DER.sequence(DER.enumerated(status), DER.explicit(0, body)))
      end

      def initialize(source = nil)
        @__der = DER.load(source || DER.sequence(DER.enumerated(0)), "OCSP_RESPONSE", "OCSP::OCSPError")
      end

      def to_der = @__der.dup
      def status = DER.read(DER.parts(@__der)[0]).to_i

      def basic
        DER.tagged(DER.parts(@__der).drop(1), 0)&.then do |body|
          BasicResponse.new(DER.read(DER.parts(body)[1]))
        end
      end

      def status_string
        name = OCSP.constants.find do |constant|
          constant.start_with?("RESPONSE_STATUS_") && OCSP.const_get(constant) == status
        end
        name ? name.name.delete_prefix("RESPONSE_STATUS_").downcase : "(UNKNOWN)"
      end
    end
  end
end
