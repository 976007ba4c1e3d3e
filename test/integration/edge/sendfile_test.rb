# frozen_string_literal: true

require "test_helper"
require_relative "edge_helpers"

class SendfileTest < ServerTest
  include EdgeHelpers

  parallelize_me!

  MIDDLEWARE = 'use Rack::Sendfile, "X-Sendfile"'

  def test_an_app_that_has_the_middleware_needs_no_setting_and_no_proxy
    serve(prelude: MIDDLEWARE)
    path = publish("a.bin", bytes = payload(2 * MIB))
    whole = get(url = target("/file", path: on_disk(path)), "X-Forwarded-For" => "192.0.2.1")
    part = get(url, "Range" => "bytes=5-9", "If-Range" => whole["etag"])

    assert_equal [fingerprint(bytes), nil], [fingerprint(whole.body), whole["x-sendfile"]]
    assert_equal [206, "bytes 5-9/#{2 * MIB}", bytes[5..9]], [part.status, part["content-range"], part.body]
    assert_equal 304, get(url, "If-None-Match" => whole["etag"]).status
  end

  def test_an_older_file_at_the_same_url_never_passes_for_the_one_that_a_browser_has
    serve(prelude: MIDDLEWARE)
    url = target("/file", path: path = on_disk(publish("statement", "alice")))
    first = get(url)
    File.write(path, "bobby")
    File.utime(0, 0, path)
    validators = { "If-None-Match" => first["etag"], "If-Modified-Since" => first["last-modified"] }.compact

    assert_answer 200, "bobby", get(url, validators)
  end

  def test_a_proxy_that_offers_gets_the_header_and_no_client_then_gets_that_response
    serve(prelude: MIDDLEWARE, response_cache: true)
    path = publish("a.css", "a")

    assert_equal on_disk(path), get(path, "X-Sendfile-Type" => "X-Sendfile")["x-sendfile"]
    assert_equal "a", get(path).body
  end

  def test_a_file_that_is_not_here_is_left_to_a_proxy_or_not_found
    serve(x_sendfile: true)
    url = target("/empty", { "X-Sendfile" => "/absent" })

    assert_equal([200, "/absent"], get(url, "X-Forwarded-For" => "192.0.2.1").then { [_1.status, _1["x-sendfile"]] })
    assert_equal([404, nil], get(url).then { [_1.status, _1["x-sendfile"]] })
  end

  def test_by_default_a_header_that_may_come_from_an_upstream_opens_no_file
    serve
    response = get(target("/empty", { "x-sendfile" => server.path("config.ru") }))

    assert_equal ["", server.path("config.ru")], [response.body, response["x-sendfile"]]
  end

  def test_a_range_of_rack_files_holds_no_thread_by_default
    serve(threads: 1, stream_buffer_limit: "1MiB")
    path = publish("a.bin", bytes = payload(32 * MIB))
    paused = connect(receive_buffer: 4096).send_request("GET", path, headers: { "Range" => "bytes=3-" })
    head = paused.read_head

    assert_serving
    assert_equal [206, bytes[3, 100_000]], [head.status, paused.read(100_000)]
    assert_empty server.stderr
  end
end
