# frozen_string_literal: true

require "test_helper"
require "open3"
require_relative "../../support/metrics_reading"
require_relative "warm_helpers"

# What the server gives back of its memory, and what it tells of the collector.
class WarmMemoryTest < ServerTest
  include WarmHelpers
  include MetricsReading

  parallelize_me!

  def test_the_metrics_count_collections_and_private_memory
    serve(workers: 1)
    3.times { get("/collect") }
    server.await("a sample") { metrics.fetch('worker_private_memory_bytes{worker="0"}') > MIB }
    server.await("the counts") { metrics.fetch('gc_runs_total{kind="major"}') >= 3 }
    figures = metrics

    assert_predicate figures.fetch("gc_seconds_total"), :positive?
    assert_operator figures.fetch('gc_runs_total{kind="major"}'), :<, 10
  end

  def test_free_memory_goes_back_when_idle
    Sanitizers.skip(self, "they replace malloc")
    skip "this test needs /proc" unless ExpectedSkips::LINUX
    serve(workers: 0, trim_memory_after: 0.5)
    fragmented = Integer(get("/fragment").body)

    assert server.await("a trim") { metrics.fetch('worker_memory_bytes{worker="0"}').between?(1, fragmented / 2) }
  end

  def test_advice_from_a_real_log_gives_a_plan_that_runs
    serve(workers: 0, access_log: "access.log", access_log_format: :json)
    3.times { get("/collect") }
    stop
    server.write("plan.yml", oncilla("advise", "access.log", "--plan"))

    assert_includes oncilla("advise", "access.log"), %(\n  warm_up "/collect"\n)
    assert_match(/as it is.*advised/m, oncilla(*%w[bench plan.yml --workers 1 --concurrency 1 --seconds 1 --repeats 1]))
  end

  private

  def settings = super.merge(metrics: ServerProcess::LOOPBACK)

  def oncilla(*words)
    variables = { "ONCILLA_WARM_UP_ROUNDS" => "2" }
    output, errors, status = Open3.capture3(variables, *ServerProcess::ONCILLA, *words, chdir: server.dir)

    assert_predicate status, :success?, errors
    output
  end
end
