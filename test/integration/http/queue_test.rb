# frozen_string_literal: true

require "test_helper"
require "support/http_helpers"

# Requests that wait for a thread, and the threads that they wait for.
class QueueTest < ServerTest
  include HttpHelpers

  def test_requests_start_oldest_first
    serve
    hold_thread
    %w[a b c].each { |word| enqueue(word) }

    assert_equal %w[a b c], words_that_start
  end

  def test_a_request_whose_client_reset_never_starts
    serve
    hold_thread
    enqueue("gone").reset
    enqueue("present")

    assert_equal %w[present], words_that_start
  end

  def test_a_request_whose_client_closed_never_starts_once_it_has_waited
    serve half_close_grace: 0.1
    hold_thread
    enqueue("gone").close

    assert enqueue("present").silent_for?(0.3)
    assert_equal %w[present], words_that_start
  end

  def test_a_close_behind_unread_input_is_noticed_too
    skip "Only Linux tells of it" unless ExpectedSkips::LINUX
    serve half_close_grace: 0.1
    hold_thread
    enqueue("gone").send_request("GET", route("/say", word: "also gone")).close

    assert enqueue("present").silent_for?(0.3)
    assert_equal %w[present], words_that_start
  end

  def test_a_half_closed_client_is_served_within_the_grace
    serve half_close_grace: 60
    hold_thread
    client = enqueue("patient").close_write
    await_io_thread
    gate.open

    assert_answer 200, "patient", client.read_response
  end

  def test_a_full_queue_answers_503_at_once
    serve queue_limit: 2
    hold_thread
    %w[a b].each { |word| enqueue(word) }

    assert_refused enqueue("c"), 503, "queue_limit"
    gate.open
    await_note "b"

    assert_serving
    assert_equal %w[a b], notes
  end

  def test_a_client_that_left_gives_up_its_place
    serve queue_limit: 1
    hold_thread
    enqueue("gone").reset
    await_io_thread
    client = enqueue("present")
    gate.open

    assert_answer 200, "present", client.read_response
  end

  def test_a_client_that_leaves_while_its_request_runs_troubles_nobody
    serve
    hold_thread.reset
    await_io_thread
    successor = enqueue("mine")
    gate.open

    assert_answer 200, "mine", successor.read_response
  end

  def test_named_threads_run_requests_up_to_the_ceiling
    serve threads: 3
    clients = Array.new(3) { connect.send_request("GET", route("/gate", gated: true)) }
    gate.await(3)

    assert enqueue("fourth").silent_for?(0.2)
    assert_operator probe.thread_names.grep(/onc/).size, :>=, 4
    3.times { gate.open }

    assert_equal(%w[opened] * 3, clients.map { |client| client.read_response.body })
  end

  def test_idle_threads_retire_and_come_back_on_demand
    serve threads: nil, max_threads: 6, thread_idle_timeout: 0.1
    2.times do
      6.times { connect.send_request("GET", route("/gate", gated: true)) }
      gate.await(6)
      6.times { gate.open }
      server.await("all but two spare threads to retire") { probe.thread_names.grep(/oncilla app/).size <= 2 }
    end

    assert_serving
  end

  private

  def settings = super.merge(threads: 1)

  def enqueue(word) = connect.send_request("GET", route("/say", word:)).tap { await_io_thread }

  def words_that_start
    enqueue("end")
    gate.open
    await_note "end"
    notes - ["end"]
  end
end
