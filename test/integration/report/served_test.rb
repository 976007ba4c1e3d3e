# frozen_string_literal: true

require "test_helper"
require "json"
require "open3"

# `oncilla report` on what a real server wrote.
class ReportServedTest < ServerTest
  APP = <<~RUBY
    run ->(env) { [200, {}, [$LOADED_FEATURES.grep(%r{oncilla/report|terminal-table|progressbar}).join(" ")]] }
  RUBY

  def test_reads_the_gvl_log_and_the_standard_output_of_one_server
    server = start_server(rackup: APP, args: %w[--gvl-log gvl --access-log stdout --access-log-format json])
    client = connect(server)
    loaded = %w[/notes/1 /notes/2 /notes/3].map { |path| client.get(path).body }
    server.signal(:TERM)
    server.await_exit
    server.await_log(/"oncilla":1/, count: 3)
    output, status = Open3.capture2(*ServerProcess::ONCILLA, "report", server.path("gvl"), "-", "--json",
                                    stdin_data: server.stdout)
    report = JSON.parse(output)

    assert_predicate status, :success?
    assert_equal([["/notes/:id", 3]], report["routes"].map { _1.values_at("route", "requests") })
    assert_equal 3, report.dig("input", "duplicates")
    assert_equal [""], loaded.uniq, "A serving process loads nothing of the report"
  end

  def test_counts_shed_requests_as_errors_and_shows_what_the_scheduler_expected
    serve("threads 1\nqueue_limit 1\ngvl_log 'gvl'", rackup: "run ->(_) { sleep 0.3; [200, {}, []] }")
    statuses = Array.new(8) { connect.send_request("GET", "/slow") }.map { _1.read_response.status }
    stop
    report = JSON.parse(IO.popen([*ServerProcess::ONCILLA, "report", server.path("gvl"), "--json"], &:read))

    assert_includes statuses, 503
    assert_equal [8, statuses.count(503)], report["summary"].values_at("requests", "errors")
    assert_predicate report.dig("routes", 0, "average_expected_ms"), :positive?
  end
end
