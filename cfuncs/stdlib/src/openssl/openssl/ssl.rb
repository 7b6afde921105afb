# builtin: true

# TLS for clients and servers.
require "openssl"

module OpenSSL
  module SSL
    class SSLError < OpenSSLError; end

    class SSLErrorWaitReadable < SSLError
      include IO::WaitReadable
    end

    class SSLErrorWaitWritable < SSLError
      include IO::WaitWritable
    end

    VERIFY_NONE = 0
    VERIFY_PEER = 1
    VERIFY_FAIL_IF_NO_PEER_CERT = 2
    VERIFY_CLIENT_ONCE = 4

    SSL2_VERSION = 2
    SSL3_VERSION = 0x300
    TLS1_VERSION = 0x301
    TLS1_1_VERSION = 0x302
    TLS1_2_VERSION = 0x303
    TLS1_3_VERSION = 0x304

    {
      CLEANSE_PLAINTEXT: 1, LEGACY_SERVER_CONNECT: 2, ENABLE_KTLS: 3, TLSEXT_PADDING: 4, SAFARI_ECDHE_ECDSA_BUG: 6,
      IGNORE_UNEXPECTED_EOF: 7, ALLOW_CLIENT_RENEGOTIATION: 8, DISABLE_TLSEXT_CA_NAMES: 9, ALLOW_NO_DHE_KEX: 10,
      DONT_INSERT_EMPTY_FRAGMENTS: 11, NO_TICKET: 14, NO_SESSION_RESUMPTION_ON_RENEGOTIATION: 16, NO_COMPRESSION: 17,
      ALLOW_UNSAFE_LEGACY_RENEGOTIATION: 18, NO_ENCRYPT_THEN_MAC: 19, ENABLE_MIDDLEBOX_COMPAT: 20,
      PRIORITIZE_CHACHA: 21, CIPHER_SERVER_PREFERENCE: 22, TLS_ROLLBACK_BUG: 23, NO_ANTI_REPLAY: 24, NO_SSLv3: 25,
      NO_RENEGOTIATION: 30, CRYPTOPRO_TLSEXT_BUG: 31
    }.each { |name, bit| const_set("OP_#{name}", 1 << bit) }
    %w[1 1_2 1_1 1_3].each.with_index(26) { |version, bit| const_set("OP_NO_TLSv#{version}", 1 << bit) }
    OP_ALL = OP_CRYPTOPRO_TLSEXT_BUG | OP_DONT_INSERT_EMPTY_FRAGMENTS | OP_TLSEXT_PADDING | OP_SAFARI_ECDHE_ECDSA_BUG

    # These no longer mean anything.
    %w[
      NO_SSLv2 SINGLE_DH_USE SINGLE_ECDH_USE EPHEMERAL_RSA PKCS1_CHECK_1 PKCS1_CHECK_2 TLS_D5_BUG TLS_BLOCK_PADDING_BUG
      MICROSOFT_SESS_ID_BUG MICROSOFT_BIG_SSLV3_BUFFER MSIE_SSLV2_RSA_PADDING SSLEAY_080_CLIENT_DH_BUG
      SSLREF2_REUSE_CERT_TYPE_BUG NETSCAPE_CA_DN_BUG NETSCAPE_CHALLENGE_BUG NETSCAPE_DEMO_CIPHER_CHANGE_BUG
      NETSCAPE_REUSE_CIPHER_CHANGE_BUG
    ].each { |name| const_set("OP_#{name}", 0) }

    # The tags of a GeneralName.
    DNS_NAME = 2
    IP_ADDRESS = 7
    private_constant :DNS_NAME, :IP_ADDRESS

    # Whether a certificate is for this host, by RFC 6125. Its common name counts only if it lists no hosts.
    def verify_certificate_identity(certificate, host)
      extensions = certificate.extensions.select { |extension| extension.oid == "subjectAltName" }
      names = extensions.flat_map { |extension| ASN1.decode(extension.value_der).value }
      names.select! { |name| name.tag_class == :CONTEXT_SPECIFIC && [DNS_NAME, IP_ADDRESS].include?(name.tag) }
      if names.empty?
        return certificate.subject.to_a.any? do |type, value|
                 type == "CN" && SSL.verify_hostname(host, value)
               end
      end

      address = __ip_octets(host.delete_prefix("[").delete_suffix("]"))
      names.any? { |name| name.tag == DNS_NAME ? SSL.verify_hostname(host, name.value) : name.value == address }
    end

    # Only the first label of the pattern may have a wildcard, and it never stands for a part of an address.
    def verify_hostname(host, pattern)
      return false unless host.ascii_only? && pattern.ascii_only?

      first, *rest = host.downcase.split(".")
      first_pattern, *rest_pattern = pattern.downcase.split(".")
      return false if first.nil? || first_pattern.nil? || rest != rest_pattern

      rest.empty? || __ip_octets(host) ? first == first_pattern : SSL.verify_wildcard(first, first_pattern)
    end

    # The wildcard stands for one character or more, and not for a part of an international label.
    def verify_wildcard(label, pattern)
      return label == pattern unless pattern.include?("*")
      return false if pattern.count("*") > 1 || (label.start_with?("xn--") && pattern != "*")

      before, _, after = pattern.partition("*")
      label.size >= pattern.size && label.start_with?(before) && label.end_with?(after)
    end
    module_function :verify_certificate_identity, :verify_hostname, :verify_wildcard

    # What a client needs to resume a connection. It is kept as DER.
    class Session
      class SessionError < OpenSSLError; end

      def initialize(source)
        if SSLSocket === source
          adopt(source.session&.to_der || raise(SessionError, "no session available"))
        else
          read(Support.bytes(source))
        end
      end

      def ==(other) = Session === other && id == other.id
      def id = __session_facts(@__der)[0]
      def time = Time.at(__session_facts(@__der)[1][0])
      def timeout = __session_facts(@__der)[1][1]
      def to_der = @__der.dup
      def to_pem = DER.to_pem("SSL SESSION PARAMETERS", @__der)
      def to_text = __der_print("SSL_SESSION", "SSL::Session::SessionError", @__der)

      def time=(time)
        adopt(__session_with_times(@__der, Support.seconds(time), timeout))
      end

      def timeout=(seconds)
        adopt(__session_with_times(@__der, time.to_i, seconds))
      end

      private

      def read(bytes)
        adopt(DER.from_pem(bytes, ["SSL SESSION PARAMETERS"])[0] || bytes)
        __session_facts(@__der)
      rescue SessionError
        raise ArgumentError, "unknown type"
      end

      def adopt(der)
        @__der = der
      end
    end
  end
end

require "openssl/ssl/context"
require "openssl/ssl/events"
require "openssl/ssl/socket"
