# builtin: true

module OpenSSL
  module SSL
    # The settings of connections. The attributes take effect at `setup`, which freezes it.
    class SSLContext
      SESSION_CACHE_OFF = 0
      SESSION_CACHE_CLIENT = 1
      SESSION_CACHE_SERVER = 2
      SESSION_CACHE_BOTH = 3
      SESSION_CACHE_NO_AUTO_CLEAR = 0x80
      SESSION_CACHE_NO_INTERNAL_LOOKUP = 0x100
      SESSION_CACHE_NO_INTERNAL_STORE = 0x200
      SESSION_CACHE_NO_INTERNAL = 0x300

      DEFAULT_PARAMS = {
        verify_mode: VERIFY_PEER, verify_hostname: true,
        options: (OP_ALL & ~OP_DONT_INSERT_EMPTY_FRAGMENTS) | OP_NO_COMPRESSION
      }.freeze

      # The version of each of the old methods.
      METHOD_VERSIONS = %w[SSLv23 SSLv2 SSLv3 TLSv1 TLSv1_1 TLSv1_2]
                        .zip([0, SSL2_VERSION, *SSL3_VERSION..TLS1_2_VERSION]).to_h.freeze
      METHODS = METHOD_VERSIONS.keys.flat_map { |name| [name.to_sym, :"#{name}_client", :"#{name}_server"] }.freeze
      deprecate_constant :METHODS

      # The attribute for each event that OpenSSL reports only on request.
      LISTENERS = {
        "alpn_select" => :alpn_select_cb, "client_cert" => :client_cert_cb, "keylog" => :keylog_cb,
        "npn_offer" => :npn_protocols, "npn_select" => :npn_select_cb, "renegotiation" => :renegotiation_cb,
        "servername" => :servername_cb, "session_get" => :session_get_cb, "session_new" => :session_new_cb
      }.freeze
      STATISTICS = %i[
        cache_num connect connect_good connect_renegotiate accept accept_good accept_renegotiate cache_hits cb_hits
        cache_misses cache_full timeouts
      ].freeze
      private_constant :METHOD_VERSIONS, :LISTENERS, :STATISTICS

      # Reading the system's certificates takes long, so it waits until they are wanted.
      autoload :DEFAULT_CERT_STORE, "openssl/ssl/default_store"

      attr_accessor :cert, :key, :extra_chain_cert, :client_ca, :ca_file, :ca_path, :cert_store, :timeout, :verify_mode,
                    :verify_depth, :verify_callback, :verify_hostname, :session_id_context, :alpn_protocols,
                    :session_remove_cb, :tmp_dh_callback, *LISTENERS.values
      alias ssl_timeout timeout
      alias ssl_timeout= timeout=

      undef_method :initialize_copy

      def initialize(version = nil)
        @__handle = __tls_context
        __tls_control(handle, "dh_auto=", 1)
        @verify_mode = VERIFY_NONE
        @verify_hostname = false
        self.ssl_version = version if version
      end

      # The settings of a careful client: it verifies the certificate and the host, by default with the system's store.
      def set_params(given = {})
        params = DEFAULT_PARAMS.merge(given)
        self.options |= params.delete(:options)
        params.each { |name, value| __send__("#{name}=", value) }
        self.cert_store = DEFAULT_CERT_STORE unless verify_mode == VERIFY_NONE || ca_file || ca_path || cert_store
        params
      end

      def setup
        return if frozen?

        set_up_trust
        set_up_identity
        set_up_handshake
        Kernel.instance_method(:freeze).bind_call(self)
        true
      end

      def freeze = tap { setup }
      def options = __tls_control(handle, "options", 0)
      def security_level = __tls_control(handle, "security_level", 0)
      def session_cache_mode = __tls_control(handle, "cache_mode", 0)
      def session_cache_size = __tls_control(handle, "cache_size", 0)
      def session_cache_stats = STATISTICS.to_h { |name| [name, __tls_control(handle, name.name, 0)] }

      def session_add(session)
        reporting_removals do
          __tls_cache(handle, Support.expect(session, Session).to_der, true)
        end
      end

      def session_remove(session)
        reporting_removals do
          __tls_cache(handle, Support.expect(session, Session).to_der, false)
        end
      end

      def ciphers = __tls_ciphers(handle)

      def flush_sessions(time = nil)
        reporting_removals { __tls_control(handle, "flush_sessions", Support.seconds(time || Time.now)) }
        self
      end

      def enable_fallback_scsv
        send_fallback_scsv = 0x80
        __tls_control(handle, "mode=", send_fallback_scsv)
        nil
      end

      def add_certificate(certificate, key, chain = nil)
        unless Support.expect(certificate, X509::Certificate).check_private_key(key)
          raise ArgumentError, "public key mismatch"
        end

        __tls_identify(unfrozen, certificate.to_der, Support.key(key), Support.certificates(chain))
        self
      end

      def options=(bits)
        __tls_control(unfrozen, "options=", bits || OP_ALL)
      end

      def security_level=(level)
        __tls_control(unfrozen, "security_level=", __as_int(level))
      end

      def session_cache_mode=(mode)
        __tls_control(handle, "cache_mode=", mode)
      end

      def session_cache_size=(size)
        __tls_control(handle, "cache_size=", size)
      end

      def min_version=(version)
        limit_version("min", version)
      end

      def max_version=(version)
        limit_version("max", version)
      end

      def ssl_version=(method)
        name, _, role = method.to_s.partition(/_(?:client|server)\z/)
        version = METHOD_VERSIONS[name] if role.empty?
        raise ArgumentError, "unknown SSL method `#{method}'" unless version

        self.min_version = self.max_version = version
      end

      def ciphers=(list)
        choose_ciphers("set_cipher_list", list)
      end

      def ciphersuites=(list)
        choose_ciphers("set_ciphersuites", list)
      end

      def groups=(names)
        __tls_choose(unfrozen, "set1_groups_list", names)
      end
      alias ecdh_curves= groups=

      def sigalgs=(names)
        __tls_choose(unfrozen, "set1_sigalgs_list", names)
      end

      def client_sigalgs=(names)
        __tls_choose(unfrozen, "set1_client_sigalgs_list", names)
      end

      def tmp_dh=(key)
        Support.expect(key, PKey::PKey)
        raise PKey::PKeyError, "invalid pkey type #{key.oid} (expected DH)" unless PKey::DH === key

        __tls_set_dh(unfrozen, Support.key(key))
        __tls_control(handle, "dh_auto=", 0)
      end

      private

      def handle = @__handle || raise("SSL_CTX is not initialized")

      def unfrozen
        raise FrozenError.new("can't modify frozen #{self.class}: #{self}", receiver: self) if frozen?

        handle
      end

      def reporting_removals
        yield
      ensure
        if session_remove_cb
          __tls_removed_sessions(handle).each do |der|
            session_remove_cb.call([self, Support.adopt(Session, der)])
          end
        end
      end

      def limit_version(side, version)
        version = version_named(version) if Symbol === version || String === version
        is_set = __tls_control(unfrozen, "#{side}_version=", version || 0) != 0
        raise SSLError, "SSL_CTX_set_#{side}_proto_version" unless is_set
      end

      def version_named(name)
        is_known = name.match?(/\A(?:SSL|TLS)[\d_]+\z/) && SSL.const_defined?("#{name}_VERSION")
        raise ArgumentError, "unrecognized version #{name.to_s.inspect}" unless is_known

        SSL.const_get("#{name}_VERSION")
      end

      def choose_ciphers(function, list)
        list = list.map { |cipher| Array === cipher ? cipher[0] : cipher }.join(":") if Array === list
        list.nil? ? unfrozen : __tls_choose(unfrozen, function, list)
      end

      def set_up_trust
        __tls_set_store(handle, Support.store(cert_store)) if cert_store
        __tls_trust(handle, ca_file, false) if ca_file
        __tls_trust(handle, ca_path, true) if ca_path
        __tls_control(handle, "verify_mode=", verify_mode || VERIFY_NONE)
        __tls_control(handle, "verify_depth=", verify_depth) if verify_depth
        [*client_ca].each { |authority| __tls_add_client_authority(handle, Support.certificate(authority)) }
      end

      def set_up_identity
        return unless cert && key

        chain = extra_chain_cert && Support.certificates(extra_chain_cert.to_a)
        __tls_identify(handle, Support.certificate(cert), Support.key(key), chain)
      end

      def set_up_handshake
        __tls_control(handle, "timeout=", timeout) if timeout
        __tls_set_session_context(handle, session_id_context) if session_id_context
        __tls_offer_protocols(handle, Protocols.encode(alpn_protocols)) if alpn_protocols
        @__npn_offer = Protocols.encode(npn_protocols) if npn_protocols
        LISTENERS.each { |event, attribute| __tls_listen(handle, event) if __send__(attribute) }
        __tls_removed_sessions(handle) if session_remove_cb
      end

      def npn_offer = @__npn_offer
    end

    # The names of application protocols, each after its length.
    module Protocols
      class << self
        def checked(name)
          name = __as_string(name)
          name.bytesize.between?(1, 255) ? name : raise(SSLError, "protocol must be 1..255 octets long")
        end

        def encode(names) = names.to_enum.map { |name| [checked(name).bytesize, name].pack("Ca*") }.join

        def decode(bytes)
          names = []
          at = 0
          while at < bytes.bytesize
            names << bytes.byteslice(at + 1, bytes.getbyte(at))
            at += 1 + bytes.getbyte(at)
          end
          names
        end
      end
    end
    private_constant :Protocols
  end
end
