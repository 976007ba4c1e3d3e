# frozen_string_literal: true

require "test_helper"
require "support/rack_helpers"

# Apps that misuse the Rack objects harm their own request at most.
class RackMisuseTest < ServerTest
  include RackHelpers

  # More than the kernel will buffer for a client that does not read.
  LARGE = 6 * MIB

  def test_nothing_that_is_kept_reaches_the_next_request_on_the_connection
    client = connect
    %w[/keep_each /keep_stream].product([[10, "done"], [10 * KIB, "IOError"]]).each do |path, (size, input)|
      assert_answer 200, "own", client.post(route(path), "a" * size)
      assert_equal({ "input" => input, "write" => "IOError", "hijack" => "IOError", "socket" => "IOError",
                     "hints" => "nothing", "time_out" => "nothing" }, client.get(route("/use_kept")).json)
    end
  end

  def test_a_stream_that_is_dropped_is_cut_short_once_it_is_collected
    client = connect.send_request("GET", "/drop_stream").tap(&:read_head)

    assert_equal "begun", client.read_chunk
    server.await("the collector") { get("/collect") && !client.silent_for?(0) }

    assert_closed client
  end

  def test_threads_that_yield_together_take_turns
    pieces = connect.get(route("/chorus", size: 300 * KIB)).body.unpack("a#{300 * KIB}" * 12)

    assert_equal(%w[a b c].to_h { |letter| [[letter, 300 * KIB], 4] }, pieces.map { [_1.squeeze, _1.size] }.tally)
  end

  %w[change intern].each do |verb|
    define_method(:"test_a_piece_arrives_as_it_was_when_another_thread_#{verb}s_it_during_the_write") do
      client = connect(receive_buffer: 64 * KIB).send_request("GET", route("/#{verb}_piece", size: LARGE))
      await_note "meddled"

      assert_payload LARGE, client.read_response.body
    end
  end

  def test_a_copy_of_the_env_can_hijack_and_keeps_nothing_open
    assert_equal "nil", connect.send_request("GET", route("/hijack_a_copy")).read_to_end
  end

  def test_headers_of_other_types_are_sent_as_text
    fields = get("/odd_headers").fields.map { _1.join(": ").sub(/:0x\h+/, "") }.grep_v(/\A(date|content-length):/)

    assert_equal(["symbol: value", "1: 2.5", "nil: ", "list: 1", "list: ", "list: b", "no-text: #<Object>",
                  "changed: a", "changed: "], fields)
  end

  def test_headers_that_fail_midway_give_500_with_none_of_them
    %w[opaque growing raising].each do |kind|
      response = get("/bad_headers", kind:)

      assert_equal [500, nil], [response.status, response["first"]], kind
    end
  end

  def test_a_spoilt_body_or_callback_list_skips_no_later_step
    assert_equal 500, get("/spoil_finish").status
    await_note "finished"
  end

  def test_the_native_object_cannot_be_copied
    assert_answer 200, "TypeError", get("/copy_native")
  end

  def test_native_calls_in_any_order_and_with_any_arguments_end_only_their_own_request
    100.times do |seed|
      client = connect.send_request("POST", route("/call_at_random", seed:), headers: { "X" => "x" }, body: "body")
      client.close_write.tap { _1.read_to_end(allow_reset: true) }.close
    end

    assert_serving
  end

  def test_an_interrupt_at_any_step_leaves_no_descriptor_open_and_no_client_waiting
    serve
    control = connect.tap { _1.get("/") }
    before = probe.descriptors.sort

    %w[raise kill].each { |how| assert_operator (1..).find { |step| !interrupted?(control, how, step) }, :>, 15 }
    server.await("its descriptors to close") { control.get("/collect") && probe.descriptors.sort == before }
  end

  private

  def fixture = "misuse_app"

  # With one thread, a request has finished before the next starts.
  def settings = super.merge(threads: 1, spool_threshold: 4 * KIB, stream_buffer_limit: 64 * KIB)

  # glibc then overwrites what is freed, so that any later read of it shows.
  def launch_options = { env: { "MALLOC_PERTURB_" => "90" } }

  # False if the request has fewer steps.
  def interrupted?(control, how, step)
    control.get(route("/arm", how:, step:))
    client = connect.send_request("POST", "/take_everything", body: "a" * 8 * KIB, version: "1.0")
    client.tap { _1.read_to_end(allow_reset: true) }.close
    control.get("/arm").body == "true"
  end
end
