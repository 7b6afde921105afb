# builtin: true

require "openssl"
require "openssl/record"

module OpenSSL
  module Netscape
    class SPKIError < OpenSSLError; end

    # A public key and a challenge, signed with that key.
    class SPKI
      include Record
      include Signed

      fields public_key: :key

      def initialize(source = nil)
        super(source && !source.start_with?("0") ? source.unpack1("m") : source)
      end

      def to_pem = [to_der].pack("m0")
      def challenge = DER.read(field(:challenge))

      def challenge=(text)
        change(challenge: ASN1::IA5String.new(text).to_der)
      end

      private

      def der_format = ["NETSCAPE_SPKI", "Netscape::SPKIError", []]
      def split_body(parts) = %i[public_key challenge].zip(parts).to_h

      def assemble_body
        DER.sequence(field(:public_key) || Signed::NO_KEY, field(:challenge) || DER.wrap(ASN1::IA5STRING, ""))
      end
    end
  end
end
