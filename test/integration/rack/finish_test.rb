# frozen_string_literal: true

require "test_helper"
require "support/rack_helpers"

# Closing the body and running the callbacks, on every path.
class RackFinishTest < ServerTest
  include RackHelpers

  def test_after_a_response
    get("/", watch: true)

    assert_finished '[200, ["content-type"], nil]'
  end

  def test_after_a_response_whose_body_is_not_sent
    connect.request("HEAD", route("/stream", watch: true, lint: "never"))

    assert_finished "[200, [], nil]"
  end

  def test_after_a_callable_body
    get("/callable_for_later", watch: true, lint: "never")

    assert_finished "[200, [], nil]"
  end

  def test_before_a_slow_client_has_read_its_file
    connect(receive_buffer: 16 * KIB).send_request("GET",
                                                   route("/temporary_file", size: 24 * MIB, watch: true, lint: 3))

    assert_finished "[200, [], nil]"
  end

  def test_after_a_full_hijack
    connect.send_request("GET", route("/hijack_for_later", watch: true, lint: "never")).write("ping").read_to_end

    assert_finished "[-1, [], nil]"
  end

  def test_after_a_partial_hijack
    connect.send_request("GET", route("/partial_hijack", watch: true)).write("ping").read_to_end

    assert_finished '[200, ["x-kept", "rack.hijack"], nil]'
  end

  def test_after_the_body_raises
    connect.send_request("GET", route("/explode_midway", watch: true)).read_to_end(allow_reset: true)

    assert_finished "[200, [], RuntimeError]"
  end

  def test_after_the_client_leaves
    connect.send_request("GET", route("/endless", watch: true)).tap(&:read_head).close
    await_note "first finisher"

    assert_equal ["stopped by Oncilla::ClientDisconnected", "body closed"], notes.first(2)
    assert_equal "first finisher: [200, [], Oncilla::ClientDisconnected]", notes.last
  end

  def test_after_the_app_raises
    get("/explode", watch: true)
    await_note "first finisher"

    assert_equal(["first after_reply", "second after_reply", "second finisher", "first finisher"],
                 notes.map { |note| note.sub(/: \[.*, RuntimeError\]\z/, "") })
  end

  def test_after_the_thread_is_killed
    connect.send_request("GET", route("/kill_thread", watch: true))
    await_note "first finisher"

    assert_equal 2, notes.grep(/finisher/).size
  end

  ["body closed", "first after_reply", "second finisher"].each do |step|
    define_method(:"test_a_failure_in_#{step.tr(" ", "_")}_is_logged_and_skips_nothing") do
      client = connect

      assert_answer 200, "firstlast", client.get(route("/stream", watch: true, failing: step))
      await_note "first finisher"
      server.await_log("#{tag} failed in #{step}")

      assert_equal 5, notes.size
    end
  end
end
