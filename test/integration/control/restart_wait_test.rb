# frozen_string_literal: true

require "test_helper"
require_relative "../../support/metrics_reading"
require_relative "control_helpers"

# `oncillactl restart` ends when the restart has, and says how it went. So do the metrics.
class RestartWaitTest < ServerTest
  include ControlHelpers
  include MetricsReading

  parallelize_me!

  { signal: STATE, control_app: CONTROL }.each do |way, config|
    { single: "restart", preloaded: "restart", unpreloaded: "phased-restart" }.each do |mode, command|
      define_method(:"test_#{mode}_by_#{way}_fails_with_the_cause_and_then_succeeds") do
        start(mode, config:)
        deploy("broken", 'raise "no \e[31mdatabase"')
        failed = by_state(command)

        assert_equal [1, "one"], [failed.status, get["release"]]
        assert_match(/Restart failed: the release does not boot.*no \\+e\[31mdatabase/m, failed.err)
        deploy("two")
        server.write("REVISION", "\uFEFFabc123\r\n")
        passed = by_state(command)

        assert_equal [0, "", ["two"]], [passed.status, passed.err, Array.new(10) { get["release"] }.uniq]
        assert_match(/sent success\n.+\nRestarted. Release abc123 serves\n\z/m, passed.out)
      end
    end
  end

  def test_a_phased_restart_during_the_first_boot_ends_too
    @server = spawn_server(config: "workers 1\n#{CONTROL}", env: Unbundled::VARIABLES,
                           rackup: release("one", wait_at_gate))
    gate.await
    deploy("two")
    server.signal("USR1")

    assert server.await("the restart to succeed") { json("restart-status")["state"] == "succeeded" }
    assert_serves "two"
  end

  def test_each_kind_of_failure_gives_its_cause
    start(:preloaded, config: STATE)
    { "abort 'no secret'" => "no secret", "use(Struct.new(:app) { def call(_) = raise('sick') })" => "GET /up gave 500",
      after_trial("raise 'second thoughts'") => "second thoughts" }.each do |code, cause|
      deploy("broken", code)

      assert_includes by_state("restart").err, cause
    end
    configure(:preloaded, STATE, "threads 0")

    assert_includes by_state("restart").err, "out of range"
  end

  def test_it_fails_if_the_server_exits
    start(:single, config: STATE)
    deploy("broken", after_trial("raise 'second thoughts'"))

    assert_equal "Error: the server has exited during its restart. See its log.\n", by_state("restart").err
  end

  def test_no_wait_returns_during_the_trial_and_a_timeout_ends_a_wait
    start(:single, config: STATE)
    deploy("two", wait_at_gate)

    assert_equal [0, "Command restart sent success\n", ""], by_state("restart", "--no-wait").to_a
    gate.await

    assert_match(/the restart has (made no progress|not begun) within 3/, by_state("restart", "--timeout", "3").err)
  end

  def test_it_says_when_it_cannot_wait
    start(:single, config: "#{STATE}\ntop_dir false")
    outcome = nil
    expecting(RESTARTED) { outcome = by_state("restart") }

    assert_equal 0, outcome.status
    assert_includes outcome.err, "Cannot wait for the server, since it has no control app"
  end

  def test_the_metrics_show_the_release_and_failed_restarts
    start(:preloaded, config: "#{STATE}\nmetrics '#{ServerProcess::LOOPBACK}'", files: { "REVISION" => "r1\n" })
    server.write("REVISION", %(r2"}\\\e))
    deploy("broken", "exit 3")
    by_state("restart")

    assert_metrics 'release_info{release="r1"}' => 1, "last_restart_failed" => 1,
                   'restarts_total{outcome="failed"}' => 1
    deploy("two")
    by_state("restart")

    assert_metrics 'release_info{release="r2\\"}\\\\\\\\e"}' => 1, "last_restart_failed" => 0,
                   'restarts_total{outcome="failed"}' => 1, 'restarts_total{outcome="succeeded"}' => 1
  end

  private

  def by_state(*argv) = oncillactl(*argv, "-S", state_path)
end
