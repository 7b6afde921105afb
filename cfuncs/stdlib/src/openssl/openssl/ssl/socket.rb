# builtin: true

module OpenSSL
  module SSL
    # The methods that are those of the socket underneath.
    module SocketForwarder
      %i[
        addr close_on_exec= close_on_exec? closed? do_not_reverse_lookup= fcntl fileno getsockopt local_address peeraddr
        remote_address setsockopt timeout timeout= wait wait_readable wait_writable
      ].each { |name| define_method(name) { |*arguments| to_io.__send__(name, *arguments) } }
    end

    class SSLSocket
      include Buffering
      include SocketForwarder
      include Events

      # OpenSSL's codes for a step that fails.
      PROTOCOL_FAILURE = 1
      SYSTEM_FAILURE = 5
      WAITS = %i[wait_readable wait_writable].freeze
      private_constant :PROTOCOL_FAILURE, :SYSTEM_FAILURE, :WAITS

      def self.open(host, port, local_host = nil, local_port = nil, context: nil)
        new(TCPSocket.open(host, port, local_host, local_port), context)
      end

      attr_reader :io, :context, :hostname
      attr_accessor :sync_close
      alias to_io io

      undef_method :initialize_copy

      def initialize(io, context = nil, sync_close: false)
        raise SSLError, "SSL already initialized" if @__handle

        @io = Support.expect(io, IO)
        @context = @__first_context = Support.expect(context || SSLContext.new, SSLContext).freeze
        @sync_close = sync_close
        @__handle = __tls_connection(@context.__send__(:handle))
        @__events = proc { |event, detail, snapshot| on_event(event, detail, snapshot) }
        super()
      end

      def connect = handshake(false, :wait)
      def accept = handshake(true, :wait)
      def connect_nonblock(exception: true) = handshake(false, exception)
      def accept_nonblock(exception: true) = handshake(true, exception)
      def sysread(most, buffer = nil) = receive(most, buffer, :wait)
      def syswrite(text) = transmit(text, :wait)
      def close_read = nil
      def close_write = flush.then { stop }

      def sysclose
        stop
        io.close if sync_close
      end

      %w[
        alpn_protocol cipher finished_message group npn_protocol peer_finished_message peer_sigalg pending sigalg
        ssl_version verify_result
      ].each { |name| define_method(name) { fact(name) } }

      def cert = fact("cert")&.then { |der| Support.adopt(X509::Certificate, der) }
      def peer_cert = fact("peer_cert")&.then { |der| Support.adopt(X509::Certificate, der) }
      def peer_cert_chain = fact("peer_cert_chain")&.map { |der| Support.adopt(X509::Certificate, der) }
      def client_ca = fact("client_ca")&.map { |der| Support.adopt(X509::Name, der) }
      def session = fact("session")&.then { |der| Support.adopt(Session, der) }
      def session_reused? = fact("session_reused")
      def tmp_key = fact("tmp_key")&.then { |key| PKey.const_get(:Handles).wrap(key) }
      def state = $VERBOSE ? fact("state").join(": ") : fact("state")[0]
      def export_keying_material(label, length, salt = nil) = __tls_export_secret(@__handle, label, length, salt)

      def hostname=(name)
        __tls_set_host(@__handle, name)
        @hostname = name
      end

      def session=(session)
        __tls_resume(@__handle, Support.expect(session, Session).to_der)
      end

      def post_connection_check(host)
        unless (certificate = peer_cert)
          is_anonymous = cipher && cipher[0].match?(/\AA(?:EC)?DH-/)
          advice = " Anonymous cipher suite #{cipher[0]} was negotiated." if is_anonymous
          raise SSLError, "Peer verification enabled, but no certificate received.#{advice}"
        end
        SSL.verify_certificate_identity(certificate, host) or
          raise SSLError, "hostname \"#{host}\" does not match the server certificate"
      end

      private

      def fact(name) = __tls_fact(@__handle, name)
      def sysread_nonblock(most, buffer = nil, exception: true) = receive(most, buffer, exception)
      def syswrite_nonblock(text, exception: true) = transmit(text, exception)
      def need_session = @__has_started || raise(SSLError, "SSL session is not started yet")

      # Repeats a step while it must wait. `mode` is `:wait`, or whether to raise instead of waiting.
      def drive(mode)
        while true
          outcome = @__first_context.__send__(:reporting_removals) { yield io.__fileno }
          return outcome unless WAITS.include?(outcome)
          return mode ? refuse_wait(outcome) : outcome unless mode == :wait

          io.__send__(outcome, io.timeout) or
            raise IO::TimeoutError, "Timed out while waiting to become #{outcome.name.delete_prefix("wait_")}!"
        end
      end

      def refuse_wait(wait)
        raise SSLErrorWaitReadable, "read would block" if wait == :wait_readable

        raise SSLErrorWaitWritable, "write would block"
      end

      def handshake(accepts, mode)
        choose_dh if accepts && !@__has_started
        @__is_server = accepts
        @__has_started = true
        case (outcome = drive(mode) { |fd| __tls_handshake(@__handle, fd, accepts, &@__events) })
        when nil then self
        when :wait_readable, :wait_writable then outcome
        else fail_handshake(accepts ? "SSL_accept" : "SSL_connect", outcome == :closed ? [6, 0, nil, []] : outcome)
        end
      end

      # OpenSSL has retired its callback for this, so the script's is asked before the handshake.
      def choose_dh
        parameters = context.tmp_dh_callback&.call(self, 0, 2048)
        __tls_use_dh(@__handle, Support.key(parameters)) if parameters
      end

      def fail_handshake(step, failure)
        code, errno, reason = failure
        code = PROTOCOL_FAILURE if code == SYSTEM_FAILURE
        step += " returned=#{code} errno=0 peeraddr=#{peer_address} state=#{fact("state")[1]}" if errno == 0
        is_untrusted = reason == "certificate verify failed"
        raise_failure(step, failure, (" (#{__store_error_text(verify_result)})" if is_untrusted))
      end

      def peer_address
        io.remote_address.inspect_sockaddr
      rescue StandardError
        "(null)"
      end

      def raise_failure(step, (_code, errno, reason, errors), detail = nil)
        raise SystemCallError.new(step, errno) unless errno == 0

        error = SSLError.new("#{step}: #{reason || "unexpected eof while reading"}#{detail}")
        raise error.__send__(:with_errors, errors)
      end

      def receive(most, buffer, mode)
        buffer &&= __as_string(buffer)
        need_session
        return deliver("".b, buffer) if most == 0

        outcome = drive(mode) { |fd| __tls_read(@__handle, fd, most, &@__events) }
        is_cut_off = Array === outcome && outcome[0, 2] == [SYSTEM_FAILURE, 0]
        outcome = :closed if is_cut_off && context.options.anybits?(OP_IGNORE_UNEXPECTED_EOF)
        case outcome
        when String then deliver(outcome, buffer)
        when :closed then raise EOFError, "end of file reached" if mode
        when Symbol then outcome
        else raise_failure("SSL_read", outcome)
        end
      end

      def transmit(text, mode)
        text = __as_string(text)
        need_session
        return 0 if text.empty?

        case (outcome = drive(mode) { |fd| __tls_write(@__handle, fd, text, &@__events) })
        when :closed then raise Errno::EPIPE, "SSL_write"
        when Array then raise_failure("SSL_write", outcome)
        else outcome
        end
      end

      # Tells the peer that nothing more comes, if that needs no waiting.
      def stop
        return if !@__has_started || @__has_stopped || io.closed?

        @__has_stopped = true
        __tls_shut_down(@__handle, io.__fileno, &@__events)
        nil
      end
    end

    class SSLServer
      include SocketForwarder

      attr_accessor :start_immediately

      def initialize(server, context)
        @__server = server
        @__context = context
        @start_immediately = true
        context.session_id_context ||= __ssl_random(16).unpack1("H*") unless context.frozen?
      end

      def to_io = @__server
      def listen(backlog = Socket::SOMAXCONN) = @__server.listen(backlog)
      def shutdown(how = Socket::SHUT_RDWR) = @__server.shutdown(how)
      def close = @__server.close

      def accept
        socket, = @__server.accept
        secure = SSLSocket.new(socket, @__context, sync_close: true)
        accepted = start_immediately ? secure.accept : secure
      ensure
        (secure || socket)&.close unless accepted
      end
    end
  end
end
