# frozen_string_literal: true

require "test_helper"
require_relative "tls_helpers"

# Client certificates, ciphers and session resumption.
class TlsVerificationTest < ServerTest
  include TlsHelpers

  parallelize_me!

  ANN = Pki.new("ann", issuer: Pki::ROOT)
  EXPIRED = Pki.new("old", issuer: Pki::ROOT, expires: Time.now - 60)
  CONFIG = <<~RUBY
    files = { cert: "cert.pem", key: "key.pem", ca: "root.pem" }
    ssl_bind "127.0.0.1", 0, files.merge(verify_mode: "force_peer", reuse: { size: 10, timeout: 77 })
    ssl_bind "127.0.0.1", 0, **files, verify_mode: :peer, verification_flags: %w[NO_CHECK_TIME PARTIAL_CHAIN]
    ssl_bind "127.0.0.1", "0", cert_pem: File.read("cert.pem"), key_pem: File.read("key.pem"), no_tlsv1_1: true,
             ssl_cipher_filter: "ECDHE+CHACHA20", ssl_ciphersuites: "TLS_AES_128_GCM_SHA256"
  RUBY

  def test_force_peer_takes_only_a_client_that_the_ca_has_signed
    %i[TLS1_2 TLS1_3].each do |version|
      assert_answer 200, "/CN=ann", secure(identity: ANN, version:).get("/client")
      [nil, Pki.new("stranger"), EXPIRED].each { |identity| assert_turned_away secure(identity:, version:) }
    end
    ["did not return a certificate", "self-signed certificate", "certificate has expired"].each { server.await_log(_1) }
  end

  def test_peer_also_takes_a_client_without_a_certificate
    assert_answer 200, "", secure(optional).get("/client")
    assert_turned_away secure(optional, identity: Pki.new("stranger"))
  end

  def test_verification_flags_apply
    assert_answer 200, "/CN=old", secure(optional, identity: EXPIRED).get("/client")
  end

  def test_a_resumed_session_keeps_its_certificate
    session = secure(identity: ANN).tap { _1.get("/") }.tls.session
    client = secure(session:)

    assert_answer 200, "/CN=ann", client.get("/client")
    assert_predicate client.tls, :session_reused?
  end

  def test_a_session_from_another_port_skips_no_verification
    assert_turned_away secure(session: secure(optional).tap { _1.get("/") }.tls.session)
  end

  def test_reuse_sets_the_lifetime_of_sessions
    server.write("ann.pem", ANN.pem + ANN.key_pem)

    assert_match(/lifetime hint: 77 /, s_client("-cert", "ann.pem", "-tls1_2"))
  end

  def test_ciphers_are_those_asked_for
    ciphers = %i[TLS1_2 TLS1_3].map { |version| secure(server.urls.last, version:).tls.cipher.first }

    assert_equal %w[ECDHE-ECDSA-CHACHA20-POLY1305 TLS_AES_128_GCM_SHA256], ciphers
  end

  def test_a_session_resumes_with_another_worker
    serve("workers 2", binds: ["#{BIND}&reuse_port=true"])
    %w[-tls1_2 -tls1_3].each do |version|
      first = s_client(version, "-sess_out", "session")[/\r\n\r\n(\d+)/, 1]
      other = server.await("another worker") do
        s_client(version, "-sess_in", "session").then { _1 unless _1.include?("\r\n\r\n#{first}") }
      end

      assert_match(/^Reused, TLSv1.*\r\n\r\n\d+/m, other)
    end
  end

  private

  def server = @server ||= shared_server(**server_options(CONFIG, binds: [])).await_ready(listeners: 3)

  def optional = server.urls[1]

  def assert_turned_away(client) = assert_raises(OpenSSL::SSL::SSLError) { client.get("/client") }
end
