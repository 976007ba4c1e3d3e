# frozen_string_literal: true

require "test_helper"
require_relative "edge_helpers"

class ResponseCacheTest < ServerTest
  include EdgeHelpers

  parallelize_me!

  def test_a_hit_has_the_apps_headers_but_those_of_one_request
    url = target("/unique", PUBLIC.merge("x-kept" => %w[a b], "x-request-id" => "1", "age" => "7"))
    first, second = Array.new(2) { get(url) }

    assert_equal [first.body, %w[a b], nil], [second.body, second.values("x-kept"), second["x-request-id"]]
    assert_includes 7..30, Integer(second["age"])
  end

  def test_what_is_never_stored
    ["", "max-age=60", "public", "public, max-age=0", "public, max-age=60, private", "public, max-age=60, no-cache",
     "public, max-age=60, No-Store", "public, max-age=60, s-maxage=0", "public, max-age=soon",
     'x="public", max-age=60'].each { |value| refute_replayed target("/unique", { "cache-control" => value }) }
    [{ "Set-Cookie" => "a=1" }, { "vary" => "*" }, { "age" => "60" }].each do |header|
      refute_replayed target("/unique", PUBLIC.merge(header))
    end
    refute_replayed target("/unique", PUBLIC, status: 500)
    refute_replayed target("/unique", PUBLIC), "Cookie" => "a=1"
  end

  def test_a_request_with_credentials_or_a_body_is_not_answered_from_it
    stored = get(url = target("/unique", PUBLIC)).body

    refute_equal stored, get(url, "Authorization" => "Basic YQ==").body
    refute_equal stored, connect.request("GET", url, body: "a").body
    assert_equal stored, get(url).body
  end

  def test_it_expires
    url = target("/unique", { "cache-control" => "public", "expires" => (Time.now + 3).httpdate })
    first = get(url).body

    assert server.await("a new response") { get(url).body != first }
  end

  def test_a_streamed_body_is_stored_only_if_it_ends
    whole = target("/pieces", PUBLIC)
    broken = target("/broken_off", PUBLIC)
    2.times do
      assert_equal "firstlast", get(whole).body
      connect.send_request("GET", broken).read_to_end(allow_reset: true)
    end

    assert_equal [1, 2], [calls(whole), calls(broken)]
  end

  def test_nor_if_it_ends_because_its_client_has_left
    url = target("/forgiving", PUBLIC)
    connect.send_request("GET", url).tap(&:read_head).reset
    await_note "ended"
    connect.send_request("GET", url).tap(&:read_head).reset

    assert_equal 2, calls(url)
  end

  def test_nor_if_it_falls_short_of_its_length_under_compression
    url = target("/pieces", PUBLIC.merge("content-length" => "5000"))
    answers = Array.new(2) { connect.send_request("GET", url, headers: GZIP).read_to_end(allow_reset: true) }

    assert_equal [2, []], [calls(url), answers.grep(/\r\n0\r\n\r\n\z/n)]
  end

  def test_a_range_that_the_app_chooses_is_never_widened
    url = target("/preview", of: publish("a.bin", "abcdef"))
    asked = [{}, { "Range" => "bytes=3-" }, { "Range" => "bytes=0-2", "If-Range" => '"old"' }]

    assert_equal(["abc"] * 3, asked.map { get(url, _1).body })
  end

  def test_a_file_that_an_action_chooses_may_depend_on_accept
    url = target("/file", PUBLIC, path: on_disk(publish("a.csv", "a")))
    %w[text/csv application/pdf text/csv].each { get(url, "Accept" => _1) }

    assert_equal 2, calls(url)
  end

  { small: 5000, large: 3 << 20 }.each do |name, size|
    define_method(:"test_a_#{name}_file_gives_head_conditions_and_ranges") do
      path = publish("a.bin", bytes = payload(size))

      assert_equal bytes[0, 2], get(path, "Range" => "bytes=0-1").body
      date = get(path, {}, "HEAD").tap { assert_equal size.to_s, _1["content-length"] }["last-modified"]

      { {} => [200, bytes], { "If-Modified-Since" => date } => [304, ""],
        { "Range" => "bytes=-3" } => [206, bytes[-3..]],
        { "Range" => "bytes=7-", "If-Range" => date } => [206, bytes[7..]],
        { "Range" => "bytes=#{size}-" } => [416, ""],
        { "Range" => "bytes=7-", "If-Range" => '"old"' } => [200, bytes] }.each do |headers, (status, body)|
        assert_equal [status, fingerprint(body)], get(path, headers).then { [_1.status, fingerprint(_1.body)] }, headers
      end
      assert_equal 1, calls(path)
    end

    define_method(:"test_a_#{name}_file_that_changes_or_goes_is_noticed") do
      path = publish("a.bin", "a" * size)
      2.times { get(path) }
      File.write(on_disk(path), "b" * size)
      server.await("the new bytes") { get(path).body.start_with?("b") }
      2.times { get(publish("a.bin", "c" * size)) }
      File.unlink(on_disk(path))

      assert server.await("a 404") { get(path).status == 404 }
    end
  end

  def test_cookies_teach_it_the_public_folder_and_no_other_file
    path = publish("a.css", "a")
    chosen = target("/file", PUBLIC, path: on_disk(path))
    2.times { [path, chosen].each { get(_1, "Cookie" => "a=1") } }

    assert_equal [1, 2], [calls(path), calls(chosen)]
  end

  def test_a_file_is_compressed_once_for_all_that_take_that_coding
    path = publish("a.css", PAGE)
    answers = ["gzip", "deflate, gzip", nil, "deflate", "gzip"].map { get(path, "Accept-Encoding" => _1) }

    assert_equal [PAGE], answers.map { decoded(_1) }.uniq
    assert_equal(["gzip", "gzip", nil, nil, "gzip"], answers.map { _1["content-encoding"] })
    assert_equal 2, calls(path)
  end

  def test_the_apps_own_coding_reaches_only_clients_that_take_it
    url = target("/unique", PUBLIC.merge("content-encoding" => "br"))

    refute_replayed url, "Accept-Encoding" => "br;q=0"
    refute_equal get(url, "Accept-Encoding" => "br").body, get(url, GZIP).body
  end

  def test_hits_are_served_and_counted_while_every_thread_is_busy
    serve(threads: 1, metrics: ServerProcess::LOOPBACK, access_log: "stdout")
    first = get(url = target("/unique", PUBLIC)).body
    connect.send_request("GET", route("/held", gated: true))
    gate.await

    assert_equal first, get(url).body
    assert_metrics 'cache_lookups_total{result="hit"}' => 1, 'cache_lookups_total{result="miss"}' => 2
    server.await_log("cached=true")
  end

  def test_many_misses_make_one_call
    serve(response_cache_wait: 60, metrics: ServerProcess::LOOPBACK)
    url = target("/unique", PUBLIC, gated: true)
    clients = crowd(url)
    gate.open

    assert_equal [1, 1], [clients.map { _1.read_response.body }.uniq.size, calls(url)]
  end

  def test_those_that_waited_never_get_a_response_that_may_not_be_stored
    serve(response_cache_wait: 60, metrics: ServerProcess::LOOPBACK, threads: 8)
    url = target("/unique", PUBLIC.merge("set-cookie" => "a=1"), gated: true)
    clients = crowd(url)
    gate.open
    gate.await(7)
    7.times { gate.open }

    assert_equal 8, clients.map { _1.read_response.body }.uniq.size
    Array.new(2) { connect.send_request("GET", url) }
    gate.await(2)
  end

  def test_nobody_waits_for_a_request_whose_client_has_left_or_for_longer_than_the_limit
    serve(response_cache_wait: 60, metrics: ServerProcess::LOOPBACK)
    url = target("/unique", PUBLIC, gated: true)
    leader, *rest = crowd(url)
    leader.reset
    gate.await(2)
    2.times { gate.open }

    assert_equal [[200], 2], [rest.map { _1.read_response.status }.uniq, calls(url)]
    serve(response_cache_wait: 0.1)
    2.times { connect.send_request("GET", target("/unique", PUBLIC, gated: true)) }
    gate.await(2)
  end

  def test_an_unsafe_request_outdates_its_url_in_every_worker
    serve(workers: 2)
    url = target("/unique", PUBLIC)
    ask = -> { Array.new(8) { connect.send_request("GET", url) }.map { _1.read_response.body } }
    before = server.await("both workers") { ask.call.uniq.then { _1 if _1.map(&:to_i).uniq.size == 2 } }
    get(url, {}, "DELETE")

    assert_empty before & Array.new(5) { ask.call }.flatten
  end

  def test_a_restart_empties_it
    serve
    first = get(url = target("/unique", PUBLIC)).body
    expecting(/^Restarted/) { server.signal("USR2") }

    refute_equal first, get(url).body
  end

  def test_it_is_bounded_in_entries_bytes_and_descriptors
    serve(response_cache: "1MiB", response_cache_entries: 6, response_cache_files: 2,
          response_cache_item_limit: "500KiB")
    files = Array.new(5) { publish("#{_1}.bin", "a" * 100_000) }.each { get(_1) }
    server.await("two open files") { probe.descriptors.grep(/\.bin\z/).sort == files.last(2).map { on_disk(_1) } }

    assert_equal 6, replayed_of(10, size: 10)
    assert_equal 2, replayed_of(4, size: 400_000)
    assert_equal 0, replayed_of(1, size: 600_000)
  end

  def test_nothing_is_cached_in_development
    serve(environment: "development")

    refute_replayed target("/unique", PUBLIC)
  end

  private

  def settings = { response_cache: true, compress: true }

  def refute_replayed(url, headers = {}) = refute_equal(get(url, headers).body, get(url, headers).body, url)

  # The first is in the app, and the server has read the others.
  def crowd(url)
    leader = connect.send_request("GET", url).tap { gate.await }
    others = Array.new(7) { connect.tap { _1.get("/") }.send_request("GET", url) }
    get("/")
    [leader, *others]
  end

  # How many of so many new responses are still there, from the newest back.
  def replayed_of(count, size:)
    bodies = Array.new(count) { |n| target("/unique", PUBLIC, n:, size:) }.to_h { [_1, get(_1).body] }
    bodies.reverse_each.take_while { |url, body| get(url).body == body }.size
  end
end
