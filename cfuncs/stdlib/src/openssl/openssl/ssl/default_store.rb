# builtin: true

# The system's certificates, which `SSLContext#set_params` trusts unless it is given others.
OpenSSL::SSL::SSLContext::DEFAULT_CERT_STORE = OpenSSL::X509::Store.new.tap(&:set_default_paths)
