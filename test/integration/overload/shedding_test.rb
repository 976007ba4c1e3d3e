# frozen_string_literal: true

require "test_helper"
require_relative "overload_helpers"

# Requests that cannot be served in time are turned away before the app sees them.
class SheddingTest < ServerTest
  include OverloadHelpers

  parallelize_me!
  also_in_a_cluster

  def test_requests_that_wait_for_queue_timeout_are_shed
    serve(queue_timeout: "500ms")
    held = fill_threads
    waited = Deadline.measure { Array.new(5) { submit("/held") }.each { |client| assert_shed client, "queue_timeout" } }

    assert_operator waited, :>=, 0.5
    assert_metrics 'requests_shed_total{reason="queue_timeout"}' => 5, "queue_length" => 0
    assert_only_these_run held
  end

  def test_a_request_past_queue_limit_is_shed_and_those_before_it_are_served
    serve(queue_limit: 3)
    admitted = fill_threads + fill_queue(3)

    assert_shed submit("/held"), "queue_limit"
    assert_metrics 'requests_shed_total{reason="queue_limit"}' => 1, "queue_length" => 3
    assert_only_these_run admitted
  end

  def test_requests_whose_clients_have_left_never_run
    serve(half_close_grace: "100ms")
    held = fill_threads
    fill_queue(2).zip(%i[close reset]) { |client, way| client.public_send(way) }

    assert_metrics "requests_abandoned_total" => 2, "queue_length" => 0
    assert_only_these_run held
  end

  def test_the_app_is_told_its_queue_time
    fill_threads
    client = nil
    least = 0.2
    most = Deadline.measure do
      client, = fill_queue(1, "/queue_time")

      assert client.silent_for?(least)
      gate.open
      client.socket.wait_readable(Deadline::DEFAULT_SECONDS)
    end

    assert_includes least..most, Float(client.read_response.body)
  end

  private

  def assert_shed(client, cause)
    response = client.read_response

    assert_equal [503, "1"], [response.status, response["retry-after"]]
    assert_includes response.body, cause
    assert_closed client
  end

  def assert_only_these_run(clients)
    THREADS.times { gate.open }

    assert_equal [200], statuses(clients).uniq
    assert_serving
    assert_metrics "request_duration_seconds_count" => clients.size + 1, "threads_busy" => 0
  end
end
