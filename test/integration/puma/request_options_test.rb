# frozen_string_literal: true

require "test_helper"
require_relative "options_helpers"

class RequestOptionsTest < ServerTest
  include OptionsHelpers

  parallelize_me!

  def test_the_error_handler_gets_what_it_takes
    serve "lowlevel_error_handler(->(error, env) { [502, {}, [error.message, env['PATH_INFO']]] })"

    assert_equal([502, "boom/raise"], connect.get("/raise").then { [_1.status, _1.body] })
  end

  def test_a_broken_error_handler_leaves_the_plain_page
    serve "lowlevel_error_handler { |error| puts error }"

    assert_equal([500, "Internal Server Error\n"], connect.get("/raise").then { [_1.status, _1.body] })
    server.await_log "Error in lowlevel_error_handler: TypeError: it must return a Rack response"
  end

  def test_other_methods_are_refused_through_the_error_handler
    serve "supported_http_methods %w[GET]\nlowlevel_error_handler { |error, _, status| [status, {}, [error.message]] }"

    assert_equal([501, "PUT is not among supported_http_methods"],
                 connect.request("PUT", "/").then { [_1.status, _1.body] })
    assert_equal 200, connect.get("/").status
  end

  def test_settings_that_change_the_env
    serve "set_remote_address header: 'X-Forwarded-For'\nrack_url_scheme 'https'", env: { "SCRIPT_NAME" => "/shop" }

    assert_equal '"10.0.0.1"', body_of("/env?REMOTE_ADDR", headers: { "X-Forwarded-For" => "10.0.0.1, 10.0.0.2" })
    assert_equal '"127.0.0.1"', body_of("/env?REMOTE_ADDR", headers: { "X-Forwarded-For" => "" })
    assert_equal(['"127.0.0.1"', '"https"', '"/shop"'],
                 %w[REMOTE_ADDR rack.url_scheme SCRIPT_NAME].map { body_of("/env?#{_1}") })
  end

  def test_pumas_keys_in_the_env
    serve "threads 1"
    client = connect

    assert_equal client.socket.local_address.ip_port.to_s, client.get("/peer").body
    assert_equal "true", client.get("/kept").body
    assert_equal "0", body_of("/workers")
    assert_equal(%w[1 2], Array.new(2) { body_of("/count") })
  end

  def test_the_wait_for_a_body_is_in_milliseconds
    serve ""
    client = connect.write("POST /env?puma.request_body_wait HTTP/1.1\r\nHost: h\r\nContent-Length: 1\r\n" \
                           "Expect: 100-continue\r\n\r\n")

    assert_equal 100, client.read_head.status
    assert client.silent_for?(0.05)
    assert_operator Float(client.write("x").read_response.body), :>=, 49
  end

  def test_each_request_gets_a_fiber
    serve "threads 1\nfiber_per_request"

    assert_equal(%w[1 1], Array.new(2) { body_of("/count") })
    assert_equal 500, connect.get("/raise").status
  end

  def test_connection_options
    serve "max_keep_alive 2\nallow_underscore_headers false"
    client = connect

    assert_equal "nil", client.get("/env?HTTP_X_A", headers: { "X_A" => "1" }).body
    assert_equal "close", client.get("/")["connection"]
    assert_closed client
  end

  def test_keep_alives_can_be_turned_off
    serve "enable_keep_alives false"

    assert_equal "close", connect.get("/")["connection"]
  end

  def test_a_request_that_is_bound_by_io_frees_its_place
    serve "threads 1\nmax_io_threads 1"
    held = hold
    body_of("/release")

    assert_equal "released", held.read_response.body
  end
end
