# Makes keys and certificates for the tests of TLS.
require "openssl"

module Certificates
  Identity = Struct.new(:certificate, :key)

  module_function

  def authority(name)
    issue(name, nil, { "basicConstraints" => "critical,CA:TRUE", "keyUsage" => "keyCertSign,cRLSign" })
  end

  def server(issuer, hosts, **options) = issue("server", issuer, { "subjectAltName" => hosts }, **options)
  def store(*authorities) = authorities.inject(OpenSSL::X509::Store.new) { |all, one| all.add_cert(one.certificate) }

  def issue(name, issuer, extensions, serial: 1, valid: (Time.now - 60)..(Time.now + 3600))
    key = OpenSSL::PKey::EC.generate("prime256v1")
    certificate = OpenSSL::X509::Certificate.new
    issuer ||= Identity.new(certificate, key)
    certificate.version = 2
    certificate.serial = serial
    certificate.subject = OpenSSL::X509::Name.new([["CN", name]])
    certificate.issuer = issuer.certificate.subject
    certificate.public_key = key
    certificate.not_before = valid.begin
    certificate.not_after = valid.end
    factory = OpenSSL::X509::ExtensionFactory.new(issuer.certificate, certificate)
    extensions.each { |kind, value| certificate.add_extension(factory.create_extension(kind, value)) }
    Identity.new(certificate.sign(issuer.key, "SHA256"), key)
  end
end
