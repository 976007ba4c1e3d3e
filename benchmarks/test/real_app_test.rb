# frozen_string_literal: true

require_relative "../support/bench"
require_relative "../real_app/player"
require_relative "../real_app/traffic"
require "minitest/autorun"
require_relative "../../test/support/expected_skips"

# The real app's load counts every wait and every wrong response. These tests need no forum.
class RealAppTest < Minitest::Test
  def test_a_backlog_counts_as_latency
    latencies = play([[0, request("/0/100")]] * 4).map(&:milliseconds)

    assert_operator latencies.max, :>=, 400
  end

  def test_a_wrong_status_text_or_ending_is_a_fault
    requests = [request("/0/0"), request("/no/numbers"), request("/0/0", text: "absent"), request("/0/0", html: true)]
    outcomes = play(requests.map { [0, _1] }, clients: 1)

    assert_equal([false, true, true, true], outcomes.map { |outcome| !outcome.fault.nil? })
  end

  private

  def request(path, text: "", html: false) = Bench::RealApp::Traffic::Request.new(path:, status: 200, text:, html:)

  def play(schedule, clients: nil)
    Bench::Server.run("oncilla", rackup: Bench.app("work"), config: "threads 1, 1") do |server|
      Bench::RealApp::Player.new(server.port, schedule, clients:).play.outcomes
    end
  end
end
