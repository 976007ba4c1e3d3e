# frozen_string_literal: true

require "test_helper"
require_relative "restart_helpers"

# A release that boots has to pass its health check too, unless the old one fails it as well.
class RestartSickReleaseTest < ServerTest
  include RestartHelpers

  parallelize_me!

  HOOKED = "before_worker_boot { $connected = true }"
  WAYS = { single: [:single, "USR2"], preloaded: [:preloaded, "USR2"], phased: [:unpreloaded, "USR1"],
           hooked: [:preloaded, "USR2", HOOKED], warmed: [:unpreloaded, "USR1", "warm_up '/', rounds: 1"] }.freeze

  WAYS.each do |name, (mode, signal, config)|
    define_method(:"test_#{name}_gives_a_sick_release_no_traffic") do
      start(mode, config:)
      under_traffic do
        deploy("sick", middleware("raise 'a middleware fails'"))
        fail_to_restart(signal)

        assert_includes server.log, "GET /up gave 500, and the workers that serve pass it"
        assert_serves "one"
        deploy("good")
        restart(signal)

        assert_serves "good"
      end
    end

    define_method(:"test_#{name}_deploys_while_the_old_release_is_sick_too") do
      sick = middleware("raise 'no database' if env['PATH_INFO'] == '/up'")
      start(mode, config:, rackup: release("one", sick))
      deploy("two", sick)
      restart(signal)

      assert_serves "two"
      assert_includes server.log, "The workers that serve fail it too"
    end
  end

  def test_a_missing_route_a_redirect_and_a_host_check_all_pass
    start(:preloaded)
    [404, 301, 403].each do |status|
      deploy(status, middleware("next [#{status}, {}, []] if env['PATH_INFO'] == '/up'"))
      restart

      assert_serves status.to_s
    end
  end

  def test_a_redirect_to_https_hides_no_failure
    start(:single)
    deploy("sick", middleware("env['rack.url_scheme'] == 'https' ? raise('behind it') : (next [301, {}, []])"))
    fail_to_restart

    assert_serves "one"
  end

  def test_a_check_that_hangs_fails
    start(:preloaded, config: "health_check '/ready'\nhealth_check_timeout 5")
    deploy("sick", middleware("sleep if env['PATH_INFO'] == '/ready'"))
    fail_to_restart

    assert_includes server.log, "GET /ready had no answer within 5s (health_check_timeout)"
  end

  { trial: [:single, "USR2"], worker: [:unpreloaded, "USR1"] }.each do |name, (mode, signal)|
    define_method(:"test_checks_that_hang_in_both_releases_end_within_the_time_of_a_#{name}") do
      sick = middleware("sleep if env['PATH_INFO'] != '/'")
      start(mode, config: ["health_check '/up', '/ready'", "worker_boot_timeout 10", "worker_shutdown_timeout 1",
                           ("workers 1" if name == :worker)], rackup: release("one", sick))
      deploy("two", sick)
      restart(signal)

      assert_serves "two"
    end
  end

  def test_an_app_that_needs_its_worker_hook_is_deployed
    start(:preloaded, config: HOOKED)
    deploy("two", middleware("raise 'not connected' unless $connected"))
    restart

    assert_serves "two"
    refute_includes server.log, "not connected"
  end

  def test_a_master_that_holds_a_sick_release_puts_no_worker_of_it_into_service
    start(:preloaded, config: HOOKED)
    old = await_children(2)
    deploy("sick", middleware("raise 'a middleware fails'"))
    fail_to_restart
    expecting("the health check fails") { Process.kill("KILL", old.first) }

    20.times { assert_equal "one", get["release"] }
  end

  def test_nothing_is_checked_where_health_check_is_off
    start(:single, config: "health_check false")
    deploy("two", middleware("raise 'asked' if env['PATH_INFO'] == '/up'"))
    restart

    refute_includes server.log, "asked"
  end

  private

  def middleware(code) = "use(Struct.new(:app) { define_method(:call) { |env| #{code}; app.call(env) } })"
end
