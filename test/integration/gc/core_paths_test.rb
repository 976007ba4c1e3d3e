# frozen_string_literal: true

require "test_helper"
require_relative "../tls/tls_helpers"

# The core paths give the right bytes however often the collector runs, and wherever it moves things.
module CorePaths
  KIB = ServerTest::KIB

  def test_env
    client = connect(server, plain_url).tap { _1.get("/focus") }
    headers = { "X-Twice" => %w[a b], "X_Under" => "c", "Upgrade" => "d, e", "X-#{"n" * 2000}" => "v" * 2000 }
    expected = { "REQUEST_URI" => "/show?q", "PATH_INFO" => "/show", "QUERY_STRING" => "q", "HTTP_HOST" => "localhost",
                 "HTTP_X_TWICE" => "a, b", "HTTP_X_UNDER" => "c", "HTTP_X_#{"N" * 2000}" => "v" * 2000,
                 "REMOTE_ADDR" => "127.0.0.1", "CONTENT_LENGTH" => "1", "rack.url_scheme" => "http" }

    assert_equal expected, client.post("/show?q", "x", headers:).json.slice(*expected.keys)
  end

  def test_headers
    from_hash, from_pairs = %w[/headers /header_pairs].map { |path| plain.get(path) }

    assert_equal ["1, 2", "3", "one two"], [from_hash["a"], from_hash["b"], from_hash.body]
    assert_equal %w[1 2 one], [from_pairs["a"], from_pairs["b"], from_pairs.body]
  end

  def test_input_in_memory_and_spooled
    [100, 100 * KIB].each { |size| assert_answer 200, fingerprint(payload(size)), plain.post("/upload", payload(size)) }
  end

  def test_a_stream_that_waits_for_its_client
    size = 6 * KIB * KIB
    client = connect(server, plain_url, receive_buffer: 64 * KIB).send_request("GET", route("/stream", size:))
    await_note "writer waits"

    assert_equal fingerprint("#{payload(size)}end"), fingerprint(client.read_response.body)
  end

  def test_a_stream_on_another_thread = assert_answer(200, "PING", plain.post("/callable", "ping"))

  def test_a_file = assert_answer(200, File.read(__FILE__), plain.get(route("/file", path: File.expand_path(__FILE__))))

  def test_a_hijack = assert_equal("PING", plain.write("#{RawClient.request("GET", "/hijack")}ping").read_to_end)

  def test_tls_with_a_client_certificate_and_a_hijack
    client = secure(server.urls.last, identity: Pki.new("visitor", issuer: Pki::ROOT))

    assert_answer 200, "/CN=visitor", client.get("/client")
    assert_equal "PING", client.write("#{RawClient.request("GET", "/hijack")}ping").read_to_end
  end

  def test_early_hints
    client = plain
    hint = client.get("/hints")

    assert_equal [103, "</a.css>, </b.js>"], [hint.status, hint["link"]]
    assert_answer 200, "hello", client.read_response
  end

  def test_a_timeout
    assert_equal 504, plain.get(route("/overdue", gated: true)).status
    gate.open
    await_note "finished with Oncilla::ClientDisconnected"
  end

  def test_the_gvl_hook_and_stepping_aside
    long = plain.send_request("GET", route("/compute"))
    await_note "computing"
    stop = route("/stop", parked: (true if RUBY_VERSION >= "3.3"))
    server.await("the computation to step aside") { plain.get(stop).body == "stopped" }

    assert_predicate long.read_response.json.fetch(RUBY_VERSION >= "3.2" ? "stall" : "cpu"), :positive?
  end

  private

  def server = @server ||= shared_server(**server_options(<<~CONFIG, binds:))
    threads 4
    early_hints
    spool_threshold "32KiB"
    stream_buffer_limit "64KiB"
  CONFIG

  def binds = [ServerProcess::LOOPBACK, "#{TlsHelpers::BIND}&ca=root.pem&verify_mode=peer"]

  # Loading OpenSSL under stress would take long, and show nothing of the server.
  def rackup = <<~RUBY
    require "openssl"
    %w[collector collecting_app].each { |name| require File.join(#{__dir__.dump}, name) }
    Collector.#{mode}
    run APP
  RUBY

  def plain_url = server.urls.first
end

# Every allocation collects.
class GcStressTest < ServerTest
  include TlsHelpers
  include CorePaths

  def mode = :stress
end

# Every allocation in the binding compacts, and each path verifies the heap at least once.
class GcCompactionTest < ServerTest
  include TlsHelpers
  include CorePaths

  def mode = :compact

  def before_setup
    super
    # https://github.com/ruby/ruby/pull/7081
    skip "this Ruby's compaction can crash by reading past a thread's stack" if RUBY_VERSION < "3.3"
  end
end
