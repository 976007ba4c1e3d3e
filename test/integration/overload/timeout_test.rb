# frozen_string_literal: true

require "test_helper"
require_relative "overload_helpers"

# request_timeout answers for the app, and leaves the app alone.
class RequestTimeoutTest < ServerTest
  include OverloadHelpers

  parallelize_me!
  also_in_a_cluster

  TIMEOUT = 0.5

  def test_a_slow_request_gets_504_and_its_late_response_is_closed_and_discarded
    client = connect
    waited = Deadline.measure { assert_timed_out client.send_request("GET", route("/held", gated: true)) }
    server.await_log(%r{GET /held timed out after [\d.]+s \(request_timeout\)\n(?: {4}.*\n)*? {4}.*overload_app\.rb})
    gate.open
    await_note "body closed"

    assert_operator waited, :>=, TIMEOUT
    assert_equal ["ran", "body closed"], notes
    assert_metrics "requests_timed_out_total" => 1, 'requests_total{status="5xx"}' => 1,
                   'requests_total{status="2xx"}' => 0, "request_duration_seconds_count" => 1
    assert_equal 1, server.stderr.scan(/^Error/).size, -> { server.report }
  end

  def test_a_late_streaming_body_is_closed_without_being_run
    assert_timed_out submit("/held_before_stream", gated: true)
    gate.open
    await_note "body closed"

    assert_equal ["body closed"], notes
  end

  def test_the_504_needs_no_gvl
    assert_timed_out submit("/seize")
  end

  def test_time_in_the_queue_does_not_count
    held = fill_threads
    waiting = fill_queue(1)

    assert_equal [504] * THREADS, statuses(held)
    gate.open

    assert_equal [200], statuses(waiting)
  end

  def test_a_request_can_put_off_its_deadline_or_lift_it
    clients = [submit("/moved", gated: true, to: 600), submit("/moved", gated: true)]
    outlast_the_timeout(2)

    assert_equal [200, 200], statuses(clients)
    await_note "moved: true", count: 4
  end

  def test_a_request_can_set_a_deadline_where_there_is_none_but_cannot_undo_a_504
    serve(request_timeout: nil)

    assert_timed_out submit("/moved", gated: true, to: 0.05)
    gate.open
    await_note "moved: false"

    assert_equal ["moved: true", "moved: false"], notes
  end

  def test_started_streams_and_hijacked_sockets_are_exempt
    stream = submit("/stream", gated: true)
    hijacked = submit("/hijack", gated: true)
    outlast_the_timeout(2)

    assert_answer 200, "firstlast", stream.read_response
    assert_equal "mine", hijacked.read_to_end
    assert_metrics "requests_timed_out_total" => 1
  end

  def test_a_request_whose_client_has_left_still_times_out
    fill_threads(1).each(&:reset)
    server.await_log("GET /held timed out")

    assert_metrics "requests_timed_out_total" => 1, "requests_abandoned_total" => 1, 'requests_total{status="5xx"}' => 0
  end

  def test_the_log_says_what_follows_the_grace_period
    serve(request_timeout_grace: "100ms")
    fill_threads(1)

    assert_match workers.zero? ? /only a restart/ : /to be replaced/, server.await_log(/is still running after.*/)[0]
  end

  private

  def settings = super.merge(request_timeout: TIMEOUT)

  def assert_timed_out(client)
    assert_answer 504, "Gateway Timeout: the response did not start within request_timeout.\n", client.read_response
    assert_closed client
  end

  # Holds so many requests at the gate until a younger one has timed out.
  def outlast_the_timeout(count)
    gate.await(count)

    assert_timed_out submit("/up", gated: true)
    count.times { gate.open }
  end
end
