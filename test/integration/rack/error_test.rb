# frozen_string_literal: true

require "test_helper"
require "support/rack_helpers"

# Apps that fail.
class RackErrorTest < ServerTest
  include RackHelpers

  %w[RuntimeError Exception NotImplementedError NoMemoryError SystemExit Interrupt Errno::EPIPE].each do |name|
    define_method(:"test_#{name.downcase.tr(":", "_")}_gives_500_and_a_log_entry") do
      response = get("/explode", class: name)

      assert_equal 500, response.status
      refute_match(/#{tag}|rack_app/, response.body)
      assert_match(/#{name}/, server.await_log(/^.*#{tag}.*\n(.*\n)*?.*rack_app\.rb:\d+/)[0])
      assert_serving
    end
  end

  def test_a_stack_overflow_gives_500
    assert_equal 500, get("/overflow").status
    assert_serving
  end

  def test_a_response_that_is_not_one_gives_500
    [[nil, {}, []], [99, {}, []], [1000, {}, []], [200, 1, []], [200, {}, 1], [200, {}, [1]]].each do |response|
      assert_equal 500, get("/reply", with: JSON.generate(response), lint: "never").status, response.inspect
    end
  end

  def test_the_500_for_head_has_no_body
    client = connect.send_request("HEAD", "/explode", headers: { "Connection" => "close" })

    assert_equal 500, client.read_head.status
    assert_closed client
  end

  def test_development_shows_the_backtrace_as_plain_text
    serve environment: "development"
    response = get("/explode", message: "<b>é</b>")

    assert_equal 500, response.status
    assert_match %r{\Atext/plain}, response["content-type"]
    assert_includes response.body, "<b>é</b>".b
    assert_match(/rack_app\.rb:\d+/, response.body)
  end

  def test_a_client_behind_a_proxy_or_on_another_machine_gets_no_backtrace
    serve environment: nil
    bodies = [{ "X-Forwarded-For" => "127.0.0.1" }, { "Forwarded" => "for=192.0.2.1" }, { "X-Real-IP" => "192.0.2.1" },
              { "Via" => "1.1 proxy" }, { "Host" => "shop.example" }].map { |headers| get("/explode", headers:).body }
    bodies << connect.get("/explode", version: "1.0").body

    assert_equal ["Internal Server Error\n"], bodies.uniq
    assert_match(/rack_app\.rb:\d+/, get("/explode").body)
  end

  def test_a_message_cannot_forge_a_log_line
    get("/explode", message: "\e[2J\n#{tag}: forged")
    server.await_log(/forged/)

    refute_match(/\e|^#{tag}/, server.log)
  end

  def test_a_body_that_raises_midway_is_cut_without_a_final_chunk
    client = connect.send_request("GET", route("/explode_midway", gated: true)).tap(&:read_head)

    assert_equal "first", client.read_chunk
    gate.open

    assert_empty client.read_to_end(allow_reset: true)
    server.await_log(/RuntimeError.*#{tag}|#{tag}.*RuntimeError/)
  end

  # Only a reset tells this client, such as nginx by default, that the body is incomplete.
  def test_a_body_that_raises_midway_does_not_look_complete_to_http_1_0
    client = connect.send_request("GET", route("/explode_midway", gated: true), version: "1.0")
    client.read_until("first")
    gate.open

    assert_raises(Errno::ECONNRESET) { client.read_to_end }
  end

  def test_a_killed_thread_is_replaced_and_its_client_is_not_left_waiting
    serve threads: 1
    3.times do
      answer = connect.send_request("GET", "/kill_thread", version: "1.0").read_to_end(allow_reset: true)

      assert_match %r{\A(HTTP/1.1 5|\z)}, answer
      assert_serving
    end
  end
end
