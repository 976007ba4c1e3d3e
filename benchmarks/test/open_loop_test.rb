# frozen_string_literal: true

require_relative "../support/bench"
require_relative "../support/k6"
require_relative "../support/traffic_mix"
require "minitest/autorun"
require_relative "../../test/support/expected_skips"

# The open-loop load is what it claims to be, and cannot flatter a server.
class OpenLoopTest < Minitest::Test
  def test_arrivals_follow_the_seed_and_keep_the_mix
    schedule = mix(1).poisson(rate: 100, seconds: 10)

    assert_equal schedule, mix(1).poisson(rate: 100, seconds: 10)
    refute_equal schedule, mix(2).poisson(rate: 100, seconds: 10)
    assert_equal({ "/quick" => 950, "/long" => 50 }, schedule.map(&:last).tally)
  end

  def test_gaps_are_exponential
    gaps = mix(1).poisson(rate: 100, seconds: 100).map(&:first).each_cons(2).map { |earlier, later| later - earlier }

    assert_in_epsilon 0.01, gaps.sum / gaps.size, 0.01
    assert_in_delta Math.exp(-1), gaps.count { |gap| gap > 0.01 }.fdiv(gaps.size), 0.02
  end

  def test_the_wait_for_a_connection_counts_as_latency
    assert_operator play([[0, "/0/100"]] * 5).mean, :>=, 290 # They end at 100, 200, and so on to 500 ms.
  end

  def test_a_request_is_not_sent_before_it_is_due
    assert_operator play([[0, "/0/0"], [1, "/0/0"]]).rate, :<=, 2.01
  end

  def test_a_failed_request_fails_the_run
    assert_match(/status 500/, assert_raises(Bench::Error) { play([[0, "/no/numbers"]]) }.message)
  end

  private

  def mix(seed) = Bench::TrafficMix.new({ "/quick" => 19, "/long" => 1 }, seed:)

  def play(schedule)
    Bench::Server.run("oncilla", rackup: Bench.app("work")) do |server|
      Bench::K6.new(connections: 1, cpus: "0").play(server, schedule)
    end
  end
end
