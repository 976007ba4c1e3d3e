# frozen_string_literal: true

require "test_helper"
require_relative "tls_helpers"

# Restarts of a server that speaks TLS.
class TlsRestartTest < ServerTest
  include TlsHelpers

  parallelize_me!

  { single: ["USR2", ""], preloaded: ["USR2", "&reuse_port=true"],
    unpreloaded: ["USR1", ""] }.each do |mode, (signal, more)|
    define_method("test_#{mode}_loads_a_renewed_certificate_and_fails_no_request") do
      serve(RestartHelpers::MODES.fetch(mode), binds: [BIND + more])
      under_traffic do
        server.write("key.pem", Pki.new("other").key_pem)
        restart(signal, RestartHelpers::FAILED)

        assert_includes server.log, "the key does not belong to the certificate"
        assert_equal "one", secure.server_name
        Pki.files("two").each { |file| server.write(*file) }
        restart(signal)
        server.await("every client to see the new certificate") { @names.all?("two") || @threads.any? { _1.join(0) } }
      end
    end
  end

  def test_a_client_that_has_yet_to_shake_hands_moves_to_the_next_program
    serve
    waiting = secure
    secure.get("/", headers: { "Connection" => "close" })
    Pki.files("two").each { |file| server.write(*file) }
    restart("USR2")

    assert_equal "two", waiting.server_name
  end

  def test_a_client_of_a_port_that_is_gone_is_not_served_in_the_clear
    serve("workers 1\nbind #{BIND.dump}", binds: [])
    waiting = plain
    secure.get("/", headers: { "Connection" => "close" })
    server.write("config/oncilla.rb", "workers 1\nport 0, '127.0.0.1'")
    restart("USR2")

    assert_closed waiting
  end

  def test_a_certificate_that_goes_bad_after_the_trial_leaves_the_old_workers_serving
    serve("workers 1\nbefore_restart { File.write('cert.pem', '') }")
    restart("USR2", RestartHelpers::FAILED)

    assert_includes server.log, "the cert is not in PEM form"
    assert_answer 200, "hello", secure.get("/")
  end

  private

  def under_traffic
    @names = Array.new(4)
    @threads = @names.each_index.map { |index| Thread.new { drive(index, keep_alive: index.even?) } }
    yield
  ensure
    @stopping = true
    @threads.each(&:join)
  end

  # Never retries: it connects anew only after a response that says so.
  def drive(index, keep_alive:)
    client = nil
    Traffic::MOST_REQUESTS.times do |count|
      break if @stopping

      response = (client ||= TlsClient.new(server.url)).post("/echo", count.to_s)

      assert_answer 200, count.to_s, response
      @names[index] = client.server_name
      client = client.close if !keep_alive || response["connection"] == "close"
      sleep keep_alive ? Traffic::PACE : 10 * Traffic::PACE
    end
  ensure
    client&.close
  end
end
