# builtin: true

module OpenSSL
  module SSL
    # What a socket does when OpenSSL calls back in the middle of a step. `handshake.rs` tells what each answer must be.
    module Events
      private

      def on_event(event, detail, snapshot)
        case event
        when :verify then on_verify(detail, Support.adopt(X509::StoreContext, snapshot))
        when :servername then on_servername(detail)
        when :client_cert then on_client_cert
        when :alpn_select then Protocols.checked(context.alpn_select_cb.call(Protocols.decode(detail)))
        when :npn_select then Protocols.checked(context.npn_select_cb.call(Protocols.decode(detail)))
        when :npn_offer then context.__send__(:npn_offer)
        when :keylog then context.keylog_cb&.call([self, detail])
        when :renegotiation then context.renegotiation_cb&.call(self)
        when :session_new then @__first_context.session_new_cb.call([self, Support.adopt(Session, detail)])
        when :session_get then on_session_get(detail)
        end
      end

      def on_verify(is_sound, state)
        checks_host = is_sound && state.error_depth == 0 && context.verify_hostname && !@__is_server
        if checks_host && !hostname
          warn("verify_hostname requires hostname to be set", uplevel: 0)
        elsif checks_host && !SSL.verify_certificate_identity(state.current_cert, hostname)
          is_sound = false
          state.error = X509::V_ERR_HOSTNAME_MISMATCH
        end
        state.__send__(:judge, is_sound, context.verify_callback)
      end

      def on_servername(name)
        chosen = context.servername_cb&.call([self, name]) or return
        unless SSLContext === chosen
          raise ArgumentError,
                "servername_cb must return an OpenSSL::SSL::SSLContext object or nil"
        end

        @context = chosen.freeze
        chosen.__send__(:handle)
      end

      # If the callback fails, the handshake goes on without a certificate.
      def on_client_cert
        certificate, key = context.client_cert_cb.call(self)
        certificate && [Support.certificate(certificate), Support.key(key)]
      rescue StandardError
        warn("exception in client_cert_cb is ignored", uplevel: 0)
      end

      def on_session_get(id)
        found = @__first_context.session_get_cb.call([self, id])
        found.to_der if Session === found
      end
    end
    private_constant :Events
  end
end
