# frozen_string_literal: true

require "test_helper"
require "support/rack_helpers"

# What the app learns about a request.
class RackEnvTest < ServerTest
  include RackHelpers

  def test_the_request_line_and_host
    assert_env({ "REQUEST_METHOD" => "PROPFIND", "SCRIPT_NAME" => "", "PATH_INFO" => "/show/a%20b",
                 "QUERY_STRING" => "x=%2F", "REQUEST_URI" => "/show/a%20b?x=%2F", "SERVER_PROTOCOL" => "HTTP/1.1",
                 "SERVER_NAME" => "example.test", "SERVER_PORT" => "81", "HTTP_HOST" => "example.test:81",
                 "REMOTE_ADDR" => "127.0.0.1" },
               "/show/a%20b?x=%2F", method: "PROPFIND", headers: { "Host" => "example.test:81" })
  end

  def test_what_a_bare_request_leaves_out
    assert_env({ "QUERY_STRING" => "", "SERVER_PROTOCOL" => "HTTP/1.0", "SERVER_NAME" => "localhost",
                 "SERVER_PORT" => "80", "HTTP_HOST" => nil, "CONTENT_TYPE" => nil, "CONTENT_LENGTH" => nil },
               version: "1.0", headers: { "Host" => nil })
  end

  def test_host_gives_the_server_name_and_port
    { "[::1]:81" => ["[::1]", "81"], "[::1]" => ["[::1]", "80"], "a" => %w[a 80] }.each do |host, (name, port)|
      assert_env({ "SERVER_NAME" => name, "SERVER_PORT" => port }, headers: { "Host" => host })
    end
    assert_env({ "SERVER_NAME" => "localhost" }, "/show?lint=never", headers: { "Host" => "" })
  end

  def test_an_absolute_target_overrides_host
    assert_env({ "SERVER_NAME" => "a", "SERVER_PORT" => "81", "HTTP_HOST" => "a:81", "PATH_INFO" => "/show",
                 "QUERY_STRING" => "x" }, "http://a:81/show?x", headers: { "Host" => "b:82" })
  end

  def test_an_absolute_target_without_a_path_is_the_root
    assert_answer 200, "hello", connect.get("http://a")
  end

  def test_a_fragment_is_neither_path_nor_query
    assert_env({ "PATH_INFO" => "/show", "QUERY_STRING" => "x" }, "/show?x#y")
  end

  def test_options_for_the_whole_server_reaches_the_app
    serve prelude: 'use(Struct.new(:app) { def call(env) = [200, {}, [env["PATH_INFO"]]] })'

    assert_answer 200, "*", connect.request("OPTIONS", "*")
  end

  def test_repeated_fields_are_joined
    assert_env({ "HTTP_X_A" => "1, 2, 3", "HTTP_ACCEPT" => "a, b", "HTTP_COOKIE" => "a=1; b=2" },
               headers: { "X-A" => [" 1 ", "2"], "Cookie" => %w[a=1 b=2], "x-a" => "3", "Accept" => %w[a b] })
  end

  def test_an_underscore_cannot_stand_in_for_a_dash
    assert_env({ "HTTP_X_A" => "dash", "HTTP_X_B" => "dash", "HTTP_X_C" => "alone" },
               headers: { "X_A" => "under", "X-A" => "dash", "X-B" => "dash", "X_B" => "under", "X_C" => "alone" })
  end

  def test_an_underscore_cannot_describe_the_body
    assert_env({ "CONTENT_TYPE" => nil, "HTTP_CONTENT_TYPE" => nil }, headers: { "Content_Type" => "a/b" })
    assert_equal 400, connect.get("/", headers: { "Content_Length" => "9" }).status
    assert_equal 400, connect.get("/", headers: { "Transfer_Encoding" => "chunked" }).status
  end

  def test_a_version_field_does_not_pose_as_the_protocol
    assert_env({ "SERVER_PROTOCOL" => "HTTP/1.1" }, headers: { "Version" => "2" })
  end

  def test_content_keys_have_no_prefix
    assert_env({ "CONTENT_TYPE" => "a/b", "CONTENT_LENGTH" => "2", "HTTP_CONTENT_TYPE" => nil,
                 "HTTP_CONTENT_LENGTH" => nil }, method: "POST", body: "hi", headers: { "Content-Type" => "a/b" })
  end

  def test_a_chunked_request_looks_like_one_with_a_length
    assert_env({ "CONTENT_LENGTH" => "2", "HTTP_TRANSFER_ENCODING" => nil, "HTTP_X_LATE" => nil },
               method: "POST", body: "2\r\nhi\r\n0\r\nX-Late: 1\r\n\r\n",
               headers: { "Content-Length" => nil, "Transfer-Encoding" => "chunked" })
  end

  def test_bytes_beyond_ascii_are_kept_as_binary
    assert_env({ "PATH_INFO" => '/show/\xC3\xA9', "HTTP_X_A" => '\xFF' }, "/show/é", headers: { "X-A" => "\xFF" })
    assert_answer 200, "ASCII-8BIT", get("/encoding", key: "HTTP_X_A", headers: { "X-A" => "é" })
  end

  def test_a_long_field_name_is_kept_whole
    assert_env({ "HTTP_#{"A" * 5000}" => "1" }, headers: { "a" * 5000 => "1" })
  end

  def test_an_app_can_change_its_env_without_touching_the_next
    client = connect
    seen = Array.new(8) { client.get("/vandalise?lint=never", headers: { "Accept" => "a" }).json }

    assert_equal [seen.first], seen.uniq
    assert_equal [0, 0], seen.first.last
  end

  def test_rack_keys
    keys = get("/rack_keys").json

    assert_equal({ "rack.url_scheme" => '"http"', "rack.hijack?" => "true" },
                 keys.slice("rack.url_scheme", "rack.hijack?"))
  end

  def test_rack_errors_reaches_standard_error
    assert_answer 200, "hello", get("/complain")
    server.await_log("#{tag} by write")

    assert_includes server.stderr, "#{tag} by puts\n#{tag} by write\n"
  end

  private

  def assert_env(expected, target = "/show", method: "GET", **options)
    response = connect.request(method, target, **options)

    assert_equal 200, response.status, -> { server.report }
    assert_equal(expected, expected.to_h { |key, _| [key, response.json[key]] })
  end
end
