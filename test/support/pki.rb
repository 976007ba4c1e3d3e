# frozen_string_literal: true

require "openssl"

# Certificates for tests: a root, an intermediate that it has signed, and whatever those issue.
class Pki
  attr_reader :key, :certificate

  def initialize(name, issuer: nil, authority: false, expires: Time.now + 86_400, host: "localhost")
    @key = OpenSSL::PKey::EC.generate("prime256v1")
    @certificate = draft(name, expires)
    certificate.issuer = (issuer || self).certificate.subject
    extension = authority ? %w[basicConstraints CA:TRUE] : ["subjectAltName", "DNS:#{host},IP:127.0.0.1"]
    certificate.add_extension(OpenSSL::X509::ExtensionFactory.new.create_extension(*extension, authority))
    certificate.sign((issuer || self).key, "SHA256")
  end

  def pem = certificate.to_pem

  def key_pem = key.private_to_pem

  # The files of a server with this name.
  def self.files(name = "one", **options)
    server = new(name, issuer: INTERMEDIATE, **options)
    { "cert.pem" => server.pem + INTERMEDIATE.pem, "key.pem" => server.key_pem, "root.pem" => ROOT.pem }
  end

  private

  def draft(name, expires)
    OpenSSL::X509::Certificate.new.tap do |draft|
      draft.version = 2
      draft.serial = OpenSSL::BN.rand(64)
      draft.subject = OpenSSL::X509::Name.new([["CN", name]])
      draft.public_key = key
      draft.not_before = Time.now - 86_400
      draft.not_after = expires
    end
  end
end

Pki::ROOT = Pki.new("root", authority: true)
Pki::INTERMEDIATE = Pki.new("intermediate", issuer: Pki::ROOT, authority: true)
