# frozen_string_literal: true

require "test_helper"
require_relative "plugin_helpers"

# The gems that bring the real Puma into the bundle. Two serve Prometheus from a Puma::Server of their own.
class PumaDependentsTest < ServerTest
  include PluginHelpers

  parallelize_me!

  # Yabeda requires logger, which Ruby 4.0 offers only to a bundle that names it.
  BUNDLE = AppBundle.new("puma-metrics" => nil, "yabeda-puma-plugin" => nil, "yabeda-prometheus" => nil,
                         "puma_worker_killer" => nil, "logger" => nil)

  CONFIGS = {
    puma_metrics: "plugin :metrics\nmetrics_url 'tcp://127.0.0.1:%d'",
    yabeda: <<~RUBY
      require "yabeda/prometheus"
      activate_control_app
      plugin :yabeda
      plugin :yabeda_prometheus
      prometheus_exporter_url "tcp://127.0.0.1:%d/metrics"
      after_booted { Yabeda.configure! }
    RUBY
  }.freeze

  CONFIGS.to_a.product(MODES.to_a).each do |(name, plugin), (mode, config)|
    define_method(:"test_#{name}_keeps_its_port_across_a_restart_in_#{mode}_mode") do
      port = TCPServer.open("127.0.0.1", 0) { |socket| socket.addr[1] }
      serve("#{config}\nthreads 7\n#{format(plugin, port)}", bundle: BUNDLE)

      assert_exported(port, starts: 1)
      add_worker if mode == :cluster
      server.signal("USR2")
      server.await_log(/^Restarted$/, timeout: 60)

      assert_exported(port, starts: 2)
      assert_stops

      refute_match(/Error|failed/, server.log)
    end
  end

  def test_puma_worker_killer_boots_and_its_replacement_is_named
    serve("workers 2\nbefore_fork { require 'puma_worker_killer'; PumaWorkerKiller.start }", bundle: BUNDLE)

    assert_includes server.await_log(/Warning: puma_worker_killer.*/)[0], "Use `memory_limit` instead."
    assert_equal "hello", connect.get("/").body
  end

  private

  # This one is forked while the exporter listens.
  def add_worker
    server.signal("TTIN")
    server.await_log(/Worker 2 .*booted/)
  end

  def assert_exported(port, starts:)
    server.await_log(/Starting .*metrics/, count: starts, timeout: 30)

    assert_match(/^puma_max_threads\S* 7/, connect(server, "http://127.0.0.1:#{port}").get("/metrics").body)
  end
end
