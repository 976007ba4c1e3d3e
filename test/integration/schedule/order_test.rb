# frozen_string_literal: true

require "test_helper"
require_relative "schedule_helpers"

# The queue is in order of what each route has cost, on every Ruby.
class OrderTest < ServerTest
  include ScheduleHelpers

  parallelize_me!

  def test_a_cheap_route_overtakes_a_costly_one_whatever_their_slugs
    serve
    queue_costly_then_cheap

    assert_order "cheap ends", "costly starts", "costly ends"
    assert_operator logged("/compute/new-slug")["expected_ms"], :>, 10 * logged("/quick/new-slug")["expected_ms"]
    assert_equal([true, false], %w[compute quick].map { logged("/#{_1}/new-slug")["held_back_ms"].positive? })
  end

  def test_with_no_overtaking_the_oldest_goes_first
    serve(overtake_limit: 0)
    queue_costly_then_cheap

    assert_order "costly ends", "cheap starts"
  end

  def test_time_spent_waiting_is_no_cost
    serve
    4.times { |id| ask("/wait/#{id}", ms: 200) }
    ask("/wait/99", ms: 1)

    assert_operator logged("/wait/99")["expected_ms"], :<, 50
  end

  def test_few_heavy_requests_are_under_way_at_once_though_nobody_knew_them
    needs_step_aside
    serve(threads: 16, long_request_limit: 2, overtake_limit: NEVER, forced_admission_after: NEVER)
    Array.new(8) { |index| submit("/compute", index, ms: 100) }.each { |client| answer(client) }
    server.await_log(/ ends$/, count: 8)

    assert_operator most_at_once, :<=, 2
  end

  private

  def settings = { threads: 1, **JSON_LOG }

  def queue_costly_then_cheap
    %w[red green blue].each { |slug| ask("/compute/#{slug}", ms: 200) && 3.times { ask("/quick/#{slug}") } }
    submit("/wait", "first", gated: true)
    gate.await(1)
    enqueue("/compute/new-slug", "costly", ms: 200)
    enqueue("/quick/new-slug", "cheap")
    gate.open
  end
end
