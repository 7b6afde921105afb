# Digests, ciphers, numbers, keys and certificates, with good input and bad.
require_relative "certificates"

def show
  p yield
rescue StandardError => error
  p error.class
end

def hex(bytes) = bytes.unpack1("H*")

puts "-- digests"
show { OpenSSL::Digest.hexdigest("SHA3-256", "lazuli") }
show { OpenSSL::Digest.new('SHA1', "la").then { |digest| [digest.dup << "zuli", digest].map(&:hexdigest) } }
show { OpenSSL::HMAC.base64digest("SHA256", "", "lazuli") }
show { hex(OpenSSL::KDF.pbkdf2_hmac("secret", salt: "salt", iterations: 9, length: 12, hash: "SHA256")) }
show { hex(OpenSSL::KDF.scrypt("secret", salt: "salt", N: 4, r: 1, p: 1, length: 12)) }
show { hex(OpenSSL::KDF.hkdf("secret", salt: "", info: "use", length: 12, hash: "SHA1")) }
show { OpenSSL::Digest.new("nothing") }

puts "-- ciphers"
def gcm(direction)
  OpenSSL::Cipher.new("aes-128-gcm").public_send(direction).tap do |cipher|
    cipher.key = "k" * 16
    cipher.iv = "i" * 12
    cipher.auth_data = "header"
  end
end
sealer = gcm(:encrypt)
sealed = sealer.update("message") + sealer.final
show { [hex(sealed), hex(sealer.auth_tag)] }
[sealer.auth_tag, "x" * 16].each do |tag|
  show { gcm(:decrypt).tap { |cipher| cipher.auth_tag = tag }.then { |cipher| cipher.update(sealed) + cipher.final } }
end
show { OpenSSL::Cipher.new("aes-128-cbc").encrypt.update("no key yet") }
show { OpenSSL::Cipher.new("aes-128-cbc").key = "short" }

puts "-- numbers and ASN.1"
show { [(-7.to_bn / 2).map(&:to_i), 3.to_bn.mod_exp(200, 1009).to_i, 7919.to_bn.prime?, (-255).to_bn.to_s(16)] }
tree = OpenSSL::ASN1::Sequence([OpenSSL::ASN1::Integer(-129), OpenSSL::ASN1::ObjectId("CN", 2, :EXPLICIT)])
show { hex(tree.to_der) }
show { OpenSSL::ASN1.decode(tree.to_der).value[1].value[0].oid }
["", "\x30\x05\x02", "\x02\x01\x01rest", "\x30\x84\xff\xff\xff\xff"].each { |der| show { OpenSSL::ASN1.decode(der) } }

puts "-- keys"
key = OpenSSL::PKey.new_raw_private_key("ED25519", "s" * 32)
show { [key.public_to_pem, key.verify(nil, key.sign(nil, "a"), "a"), key.verify(nil, key.sign(nil, "a"), "b")] }
locked = key.private_to_pem("aes-128-cbc", "sesame")
%w[sesame wrong].each { |password| show { OpenSSL::PKey.read(locked, password).compare?(key) } }
show { OpenSSL::PKey.read("\uFEFF#{key.private_to_pem.gsub("\n", "\r\n")}").oid }
one, other = Array.new(2) { OpenSSL::PKey::EC.generate("prime256v1") }
show { one.dh_compute_key(other.public_key) == other.derive(one) }
show { OpenSSL::PKey::RSA.new(one.to_pem) }

puts "-- certificates"
root = Certificates.authority("root")
leaf = Certificates.server(root, "DNS:shop.test", serial: 9).certificate
copy = OpenSSL::X509::Certificate.new(leaf.to_pem.gsub("\n", "\r\n"))
show { [copy == leaf, copy.issuer.to_s, copy.extensions.map(&:to_s), copy.signature_algorithm] }
show { [copy.verify(root.key), copy.tap { copy.serial = 10 }.verify(root.key)] }
list = OpenSSL::X509::CRL.new
list.issuer = root.certificate.subject
list.last_update = Time.now - 60
list.add_revoked(OpenSSL::X509::Revoked.new.tap { |entry| entry.serial = 9 }.tap { |entry| entry.time = Time.now - 60 })
store = Certificates.store(root).add_crl(OpenSSL::X509::CRL.new(list.sign(root.key, "SHA256").to_pem))
show { [store.verify(leaf), store.chain.size] }
store.flags = OpenSSL::X509::V_FLAG_CRL_CHECK
show { [store.verify(leaf), store.error_string] }
show { OpenSSL::X509::Certificate.new(leaf.to_der.chop) }
name = OpenSSL::X509::Name.parse_rfc2253('CN=Z\\C3\\BCrich\\, AG,C=CH')
show { [name.to_s, name.to_utf8, name.hash] }

show { OpenSSL::X509::ExtensionFactory.new.create_extension("keyUsage", "\xff") }

puts "-- messages"
show { OpenSSL::PKCS7.read_smime("Content-Type: \xff\n\n") }
signed = OpenSSL::PKCS7.new(OpenSSL::PKCS7.sign(root.certificate, root.key, "a\nb").to_der)
show { [signed.verify([], Certificates.store(root), nil, OpenSSL::PKCS7::NOVERIFY), signed.data] }
archive = OpenSSL::PKCS12.create("sesame", "name", root.key, root.certificate, nil, nil, nil, 2, 2).to_der
%w[sesame wrong].each { |password| show { OpenSSL::PKCS12.new(archive, password).key.compare?(root.key) } }
