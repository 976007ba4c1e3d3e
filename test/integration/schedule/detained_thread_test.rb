# frozen_string_literal: true

require "test_helper"
require_relative "schedule_helpers"

# App code can hold up a thread between requests. The other threads must not wait for it.
class DetainedThreadTest < ServerTest
  include ScheduleHelpers

  parallelize_me!

  def test_requests_are_served_while_a_new_thread_is_held_in_its_hook
    serve_with_second_thread_held

    3.times { assert_serving }
  end

  # The hook could be waiting for a lock that the request holds.
  def test_a_request_does_not_stay_aside_for_a_health_check_that_no_thread_comes_for
    serve_with_second_thread_held
    busy = start("/compute", "busy", ms: 200)
    submit("/quick", "health")

    answer(busy)
  end

  private

  def serve_with_second_thread_held
    serve(<<~RUBY, health_check: "/quick", threads: nil)
      threads 0, 8
      before_thread_start { UNIXSocket.open(#{gate.path.dump}, &:read) if Thread.current.name.end_with?(" 2") }
    RUBY

    assert_serving
    gate.await
  end
end
