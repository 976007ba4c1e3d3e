# frozen_string_literal: true

require "test_helper"
require_relative "schedule_helpers"

# Whatever the mix of requests, and however it changes, each is answered and the scheduler follows.
class MixTest < ServerTest
  include ScheduleHelpers

  parallelize_me!

  def test_quick_requests_only
    assert_all_answered(Array.new(400) { "/compute?ms=0" })
  end

  def test_long_requests_only
    assert_all_answered(Array.new(16) { "/compute?ms=30" })
  end

  def test_a_mix_that_changes_while_running
    random = Random.new(Minitest.seed)
    phases = [%w[/compute?ms=1], %w[/compute?ms=1 /wait?ms=5 /compute?ms=40], %w[/wait?ms=10], %w[/compute?ms=25 /]]

    assert_all_answered(phases.flat_map { |targets| Array.new(24) { targets.sample(random:) } })
    assert_lock_is_released_in_time("mutex")
  end

  private

  # More clients than threads, so that some requests always wait.
  def assert_all_answered(targets)
    pending = Queue.new(targets).close
    threads = Array.new(12) { connect }.map do |client|
      Thread.new { Enumerator.produce { pending.pop }.lazy.take_while(&:itself).map { client.get(_1).status }.to_a }
    end

    assert_equal({ 200 => targets.size }, threads.flat_map(&:value).tally)
    assert_empty server.stderr
  end
end
