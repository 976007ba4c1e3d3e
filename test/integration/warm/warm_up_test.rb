# frozen_string_literal: true

require "test_helper"
require_relative "../../support/metrics_reading"
require_relative "warm_helpers"

class WarmUpTest < ServerTest
  include WarmHelpers
  include MetricsReading

  parallelize_me!

  [true, false].each do |preload|
    define_method(:"test_workers_fork_from_the_replay_with#{"out" unless preload}_preloading") do
      serve("warm_up '/touch', rounds: 7", preload:, metrics: ServerProcess::LOOPBACK, access_log: "stdout")

      assert_equal [server.pid, template, 7], lineage.to_a.drop(1)
      assert_metrics 'requests_total{status="2xx"}' => 1
      assert_stops
      refute_includes server.log, "GET /touch"
      refute_match(/Warning|Error/, server.log)
    end
  end

  def test_a_single_process_warms_up_before_it_serves
    serve("warm_up '/touch', rounds: 7", workers: 0)

    assert_equal [server.pid, 7], lineage.to_a.last(2)
    assert_match(/warmed up in \S+: 7 rounds of 1 path\n.*Listening/m, server.log)
  end

  { single: 0, cluster: 2 }.each do |mode, workers|
    define_method(:"test_#{mode}_names_paths_that_fail_or_hang_and_boots") do
      serve("warm_up '/hang', '/broken?token=secret', '/login', '/touch', budget: 6, rounds: 5", workers:)

      assert_includes server.log, "warm_up: GET /hang had no whole answer"
      assert_includes server.log, "warm_up: GET /broken gave 500"
      assert_includes server.log, "warm_up: GET /login gave 302"
      refute_includes server.log, "secret"
      assert_equal [workers.zero? ? server.pid : template, 5], lineage.to_a.last(2)
    end

    define_method(:"test_#{mode}_stops_during_a_warm_up") do
      launch("warm_up #{route("/held", gated: true).dump}, budget: 600", workers:)
      gate.await
      server.signal("TERM")

      assert_equal Signal.list["TERM"], server.await_exit.termsig
    end
  end

  def test_the_budget_ends_the_rounds
    serve("warm_up '/touch', rounds: 1_000_000, budget: 2", workers: 0)

    assert_includes server.log, "as many as warm_up_budget allows"
  end

  def test_no_path_is_blamed_if_the_first_round_outlasts_the_budget
    paths = Array.new(50) { |number| "/?#{number}" }
    serve("warm_up(*#{paths}, budget: 4)", workers: 0, rackup: "run ->(_) { sleep 0.2; [200, {}, []] }")

    assert_includes server.log, "1 round of 50 paths, as many as warm_up_budget allows"
    refute_includes server.log, "left out"
  end

  def test_a_url_gives_the_host_and_scheme_and_each_call_has_its_headers
    serve(<<~RUBY, workers: 0, warm_up_rounds: 1)
      warm_up "http://shop.test/headers/caf\u00e9?a=1,2#top", headers: { "Cookie" => "id=7" }
      warm_up "headers"
    RUBY

    assert_equal ["shop.test http id=7 /headers/caf%C3%A9 a=1,2", "localhost https  /headers "],
                 server.log.scan(/^saw (.*)$/).flatten
  end

  def test_workers_warm_themselves_where_the_template_is_refused
    serve("warm_up '/touch', '/leave_thread', rounds: 3", template_timeout: 1)
    found = lineage

    assert_includes server.log, REFUSED
    assert_equal [found.pid, 3], found.to_a.last(2)
  end

  def test_an_app_that_does_not_load_stops_the_first_boot
    launch("warm_up '/touch'", preload: false, prelude: "raise 'no database'")

    assert_equal 1, server.await_exit.exitstatus
    assert_includes server.log, "no database"
  end

  { "USR2" => true, "USR1" => false }.each do |signal, preload|
    define_method(:"test_#{signal}_makes_a_new_template_and_ends_the_old") do
      serve("warm_up '/touch', rounds: 2", preload:)
      expecting(/^Restarted$/) { server.signal(signal) }
      workers = await_refork(2)

      assert_equal template(2), lineage.origin
      server.await("the old processes to be collected") { children.sort == [*workers, template(2)].sort }
    end
  end
end
