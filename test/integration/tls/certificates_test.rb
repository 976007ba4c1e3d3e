# frozen_string_literal: true

require "test_helper"
require "support/metrics_reading"
require_relative "tls_helpers"

# Several certificates on a port, their renewal, and the redirect to HTTPS.
class TlsCertificatesTest < ServerTest
  include TlsHelpers
  include MetricsReading

  parallelize_me!

  def test_the_name_chooses_and_an_exact_one_comes_before_a_wildcard
    files = { "wild" => "*.a.test", "exact" => "www.a.test" }.to_h do |name, host|
      ["#{name}.pem", Pki.files(name, host:).values_at("cert.pem", "key.pem").join]
    end
    serve("ssl_certificate 'wild.pem'\nssl_certificate 'exact.pem', 'exact.pem'", files:)
    hosts = { "WWW.a.test" => "exact", "b.a.test" => "wild", "c.b.a.test" => "one", "localhost" => "one", nil => "one" }

    assert_equal(hosts, hosts.to_h { |host, _| [host, secure(host:).server_name] })
  end

  def test_renewed_files_are_taken_up_and_connections_and_sessions_go_on
    serve(workers: 2, certificate_check_interval: 0.05, metrics: ServerProcess::LOOPBACK)
    client = secure.tap { _1.get("/pid") }
    expires = Time.at(Time.now.to_i + 999_999)
    renew_one_file_at_a_time(Pki.files("two", expires:))

    assert_metrics "certificate_expiry_timestamp_seconds" => expires.to_f
    assert_equal [["two"], 200], [Array.new(8) { secure.server_name }.uniq, client.get("/pid").status]
    assert_predicate secure(session: client.tls.session).tls, :session_reused?
  end

  def test_a_new_worker_starts_with_the_renewed_files
    serve(workers: 1, certificate_check_interval: 3600)
    Pki.files("two").each { |name, text| server.write(name, text) }
    Process.kill("KILL", worker(0))
    worker(0, boot: 2)

    assert_equal "two", secure.server_name
  end

  def test_plain_http_is_redirected_but_for_probes_challenges_and_proxies_with_tls
    serve(https_redirect: 8443, binds: [ServerProcess::LOOPBACK], rackup: "run ->(_) { [200, {}, []] }")
    client = connect
    answers = [client.get("//a/b?c=1", headers: { "Host" => "a.test:80" }), client.post("/", "a"), client.get("/up"),
               client.get("/.well-known/acme-challenge/a"),
               client.get("/", headers: { "X-Forwarded-Proto" => "https" })]

    assert_equal([[301, "https://a.test:8443//a/b?c=1"], [308, "https://localhost:8443/"], *[[200, nil]] * 3],
                 answers.map { [_1.status, _1["location"]] })
  end

  private

  def renew_one_file_at_a_time(files)
    expecting(/former certificates stay: .*key does not belong/) { server.write("cert.pem", files["cert.pem"]) }

    assert_equal "one", secure.server_name
    server.write("key.pem", files["key.pem"])
  end
end
