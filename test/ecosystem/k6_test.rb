# frozen_string_literal: true

require "test_helper"
require "support/bench_helpers"

# `oncilla bench` with k6, which is installed on demand, since Debian has no package of it.
class BenchK6Test < Minitest::Test
  include BenchHelpers

  def self.folder = @folder ||= File.dirname(IO.popen(["#{PROJECT_ROOT}/bin/support/install-tool", "k6"], &:read))

  def test_sends_headers_and_bodies_and_counts_failures = assert_sends_requests_and_counts_failures("--think", "1ms")

  def test_a_fixed_rate_that_the_users_cannot_keep_is_a_failure
    text = bench("--servers", "oncilla", "--paths", "/wait", "--rate", "200").first

    assert_equal ["unsent"], measurements.first.fetch("failures").keys
    assert_includes text, "No setup wins"
  end

  def test_users_pause_between_requests
    bench("--servers", "oncilla", "--think", "400ms")

    assert_includes 2..6, measurements.first.fetch("requests")
  end

  private

  def variables
    path = "#{self.class.folder}:#{ENV.fetch("PATH")}"
    super.merge("PATH" => path, "BUNDLER_ORIG_PATH" => path)
  end
end
