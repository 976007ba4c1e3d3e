# frozen_string_literal: true

require "test_helper"
require "open3"
require_relative "overload_helpers"

# The metrics and examples/monitoring, as Prometheus and its tool see them.
class PrometheusTest < ServerTest
  include OverloadHelpers

  parallelize_me!

  EXAMPLE = File.join(PROJECT_ROOT, "examples/monitoring")
  # Also the timeout. A scrape waits while the master executes itself anew, which on a busy machine can take longer.
  INTERVAL = 1

  def test_promtool_finds_no_fault_in_the_metrics
    get("/")

    assert_empty promtool("check", "metrics", stdin_data: check("/metrics").body)
  end

  def test_promtool_accepts_the_example_and_its_alerts_fire_when_they_should
    assert_includes promtool("check", "config", "prometheus.yml"), "rules found"
    assert_includes promtool("test", "rules", "alerts_test.yml"), "SUCCESS"
  end

  def test_the_manual_lists_each_metric_and_the_alerts_use_no_other
    served = check("/metrics").body.scan(/^# TYPE (\w+)/).flatten
    documented = File.read(File.join(PROJECT_ROOT,
                                     "docs/monitoring.md")).scan(/^\| `(oncilla_\w+)` \| (?!With TLS)/).flatten
    alerted = File.read(File.join(EXAMPLE, "alerts.yml")).scan(/oncilla_\w+/).map { _1.delete_suffix("_bucket") }

    assert_equal served.sort, (GVL_EVENTS ? documented : documented.grep_v(/gvl/)).sort
    assert_empty alerted - served
  end

  def test_prometheus_scrapes_a_cluster_through_a_restart
    start_prometheus
    await_requests 10
    server.signal("USR2")
    server.await("the restart", timeout: 60) do
      assert_equal 10, metrics.fetch('requests_total{status="2xx"}')
      server.log.include?("Restarted")
    end
    await_requests 10, total: 20

    assert_nil query("min_over_time((scrape_duration_seconds and up == 0)[10m:500ms]) < #{INTERVAL}"), "Refused"
    assert_equal 0, query("sum(resets(oncilla_requests_total[10m]))")
    assert_operator query("min_over_time(oncilla_workers[10m])"), :>=, 1
  end

  private

  def workers = 2

  def promtool(*args, **options)
    output, status = Open3.capture2e("promtool", *args, chdir: EXAMPLE, **options)

    assert_predicate status, :success?, output
    output
  end

  def start_prometheus
    config = <<~YAML
      scrape_configs:
        - job_name: oncilla
          scrape_interval: #{INTERVAL}s
          static_configs: [{ targets: ["#{metrics_url.delete_prefix("http://")}"] }]
    YAML
    @prometheus = spawn_server(command: %w[prometheus --config.file=prometheus.yml --storage.tsdb.path=data
                                           --web.listen-address=127.0.0.1:0], files: { "prometheus.yml" => config })
    @prometheus.await_log("Server is ready", timeout: 60)
  end

  def query(expression)
    address = @prometheus.await_log(/msg="Listening on" address=(\S+)/)[1]
    response = once("http://#{address}", "GET", "/api/v1/query?#{URI.encode_www_form(query: expression)}")
    response.json.dig("data", "result", 0, "value", 1)&.then { Float(_1) }
  end

  def await_requests(count, total: count)
    count.times { get("/") }
    @prometheus.await("#{total} requests to be scraped", timeout: 60) { query("sum(oncilla_requests_total)") == total }
  end
end
