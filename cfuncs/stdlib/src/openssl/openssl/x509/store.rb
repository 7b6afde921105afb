# builtin: true

module OpenSSL
  module X509
    # The certificates that are trusted, and how chains are checked against them.
    class Store
      attr_accessor :verify_callback
      attr_reader :error, :error_string, :chain

      undef_method :initialize_copy

      def initialize(*arguments)
        warn("OpenSSL::X509::Store.new does not take any arguments", uplevel: 0) unless arguments.empty?
        @__handle = __store_new
        @verify_callback = @error = @error_string = @chain = nil
      end

      def add_cert(certificate) = tap { __store_add_certificate(handle, Support.certificate(certificate)) }
      def add_crl(list) = tap { __store_add_list(handle, Support.expect(list, CRL).to_der) }
      def add_file(path) = tap { __store_load(handle, path, false) }
      def add_path(path) = tap { __store_load(handle, path, true) }
      def set_default_paths = __store_trust_system(handle)

      %w[flags purpose trust].each { |name| define_method("#{name}=") { |number| __store_set(handle, name, number) } }

      def time=(time)
        __store_set(handle, "time", Support.seconds(time))
      end

      def verify(certificate, others = nil, &callback)
        context = StoreContext.new(self, certificate, others)
        is_trusted = context.__send__(:verify_with, callback || verify_callback)
        @error = context.error
        @error_string = context.error_string
        @chain = context.chain
        is_trusted
      end

      private

      def handle = @__handle || raise("STORE wasn't initialized!")
    end

    # One verification. What a callback gets is a snapshot of OpenSSL's, so it may be kept.
    class StoreContext
      undef_method :initialize_copy

      def initialize(store, certificate = nil, others = nil)
        @__store = Support.expect(store, Store)
        @__certificate = certificate && Support.certificate(certificate)
        @__others = Support.certificates(others)
        @__settings = []
        adopt([V_OK, 0])
      end

      def verify = verify_with(@__store.verify_callback)
      def error = @__error
      def error_string = __store_error_text(error)
      def error_depth = @__depth
      def current_cert = @__current && Support.adopt(Certificate, @__current)
      def current_crl = @__list && Support.adopt(CRL, @__list)
      def chain = @__chain&.map { |der| Support.adopt(Certificate, der) }
      def cleanup = warn("OpenSSL::X509::StoreContext#cleanup is deprecated with no replacement", uplevel: 0)

      def error=(code)
        @__error = __as_int(code)
      end

      %w[flags purpose trust time].each_with_index do |name, at|
        define_method("#{name}=") { |value| @__settings[at] = Support.seconds(value) }
      end

      private

      def adopt(snapshot)
        @__error, @__depth, @__current, @__list, @__chain = snapshot
      end

      def verify_with(callback)
        raise CertificateError, "X509_verify_cert: no cert set for us to verify" unless @__certificate

        store = Support.store(@__store)
        is_trusted, snapshot = __store_verify(store, @__certificate, @__others, @__settings) do |_, is_sound, state|
          Support.adopt(StoreContext, state).__send__(:judge, is_sound, callback)
        end
        adopt(snapshot)
        is_trusted
      end

      # Whether verification goes on, and with which error. Only `true` accepts a certificate.
      def judge(is_sound, callback)
        return [is_sound, error] unless callback

        begin
          return [true, V_OK] if callback.call(is_sound, self) == true
        rescue StandardError
          warn("exception in verify_callback is ignored", uplevel: 0)
        end
        [false, error == V_OK ? V_ERR_CERT_REJECTED : error]
      end
    end
  end
end
