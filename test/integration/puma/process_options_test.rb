# frozen_string_literal: true

require "test_helper"
require_relative "options_helpers"

class ProcessOptionsTest < ServerTest
  include OptionsHelpers

  parallelize_me!

  def test_thread_hooks_run_and_can_resize_the_pool
    serve <<~RUBY
      threads 1
      on_thread_start { |pool| pool.update_thread_pool_min_max(max: 2).then { Thread.current[:count] = 10 } }
      before_thread_exit { puts "exit at \#{Thread.current[:count]}" }
    RUBY

    assert_equal "11", body_of("/count")
    held = hold
    body_of("/release")

    assert_equal "released", held.read_response.body
    assert_stops

    assert_includes server.log, "exit at 11"
  end

  def test_out_of_band_waits_until_no_request_runs_and_delays_no_response
    serve "out_of_band { puts 'out of band'; HELD.pop }"
    held = hold
    body_of("/")

    refute_includes server.log, "out of band"
    body_of("/release")

    assert_equal "released", held.read_response.body
    server.await_log "out of band"

    assert connect.send_request("GET", "/").silent_for?(0.1)
  end

  def test_a_forced_shutdown_answers_running_and_waiting_requests
    serve "threads 1\nforce_shutdown_after 0.05\nshutdown_debug on_force: true"
    clients = [hold, connect.send_request("GET", "/")]

    assert_stops

    assert_equal([503, 503], clients.map { _1.read_response.status })
    assert_match(/^Thread oncilla app.*\n(    .*\n)*    .*options_app.rb/, server.stdout)
  end

  def test_an_idle_server_stops_but_not_during_a_request
    [0, 2].each do |workers|
      serve "workers #{workers}\nidle_timeout 1"
      held = hold

      assert held.silent_for?(1.4)
      refute_includes server.log, "idle_timeout"
      Process.kill("WINCH", Integer(server.log[/holding in (\d+)/, 1]))

      assert_predicate server.await_exit, :success?
      assert_includes server.log, "No request for 1s (idle_timeout)"
    end
  end

  def test_a_custom_logger_gets_formatted_entries_and_the_access_log
    serve <<~'RUBY', args: %w[--debug]
      custom_logger Class.new { def write(line) = $stdout.write("custom: #{line}") }.new
      log_formatter { |entry| "[x] #{entry}" }
      log_requests
    RUBY
    body_of("/logged")

    assert_stops

    assert_match(%r{^custom: \[x\] +log_requests +on +config/puma.rb:4$}, server.stdout)
    assert_match(%r{^custom: 127.0.0.1 .*GET /logged}, server.stdout)
    assert_empty server.stdout.lines.grep_v(/\Acustom: /)
  end

  def test_silent_with_a_load_path
    files = { "extra/helper.rb" => "WORD = 'booted'", "config/puma.rb" => "require 'helper'; on_booted { puts WORD }" }
    @server = spawn_server(rackup: RACKUP, files:, args: %w[-s -I none:extra])
    server.await_log "booted"

    assert_stops

    assert_equal "booted\n", server.log
  end

  def test_with_prune_bundler_usr1_executes_the_master_anew
    serve "workers 1\nprune_bundler\non_restart { |launcher| puts \"restarting \#{launcher.settings.workers}\" }"
    server.signal("USR1")
    server.await_log "Restarted"

    assert_includes server.log, "restarting 1"
    assert_equal "1", body_of("/workers")
  end
end
