# frozen_string_literal: true

require "test_helper"
require "oncilla/report"
require "support/log_helpers"

# Times, routes and thread ceilings, as people type them.
class ReportFilterTest < Minitest::Test
  include LogHelpers

  NOON = Time.utc(2025, 3, 1, 12)

  def test_reads_each_spelling_of_a_time
    ["2025-03-01T09:30:00Z", "2025-03-01 09:30", " 2025-03-01\u00A09:30 UTC", "2025-03-01T10:30+01:00",
     "2025-03-01 04:30:00.000 -0500", "150min", "2.5 hours ago", NOON.getlocal("+05:00") - 9000].each do |since|
      assert_equal({ since: "2025-03-01T09:30:00.000Z" }, filter(since:).to_h, since)
    end
    assert_equal({ until: "2025-03-01T00:00:00.000Z" }, filter(until: "2025-03-01").to_h)
  end

  def test_refuses_a_time_that_is_unclear_or_impossible
    ["01/02/2025", "2025", "2025-02-30", "2025-03-01 25:00", "09:30", "soon", "", "\xFF"].each do |since|
      error = assert_raises(Oncilla::ConfigError, since) { filter(since:) }

      assert_includes error.message, "--since: #{since.inspect} is not a time"
    end
  end

  def test_a_period_includes_its_start_and_not_its_end
    times = %w[11:59:59.999 12:00:00.000 12:59:59.999 13:00:00.000].map { |time| "2025-03-01T#{time}Z" }

    assert_equal times[1, 2], matching(:time, times, since: NOON, until: NOON + 3600)
  end

  def test_matches_whole_routes_with_a_star_for_any_text
    routes = ["notes#index", "notes#show", "admin/notes#show", "/caf%C3%A9", "/[a]", "/a", "/\0", nil]

    assert_equal ["notes#show"], matching(:route, routes, route: "notes#show")
    assert_equal ["notes#show", "admin/notes#show"], matching(:route, routes, route: "*#show")
    assert_equal ["/caf%C3%A9"], matching(:route, routes, route: "/café")
    assert_equal ["/[a]"], matching(:route, routes, route: "/[a]")
  end

  def test_matches_a_thread_ceiling
    assert_equal [5], matching(:threads, [3, 5], threads: "5")
    assert_match(/--threads: "auto" is not a whole/, assert_raises(Oncilla::Error) { filter(threads: "auto") }.message)
  end

  private

  def filter(**options) = Oncilla::Report::Filter.new(now: NOON, **options)

  def matching(field, values, **options)
    log = log_of(values.map { |value| log_line(field => value) })
    Oncilla::Report::Reader.new([log], filter: filter(**options)).map(&field)
  end
end
