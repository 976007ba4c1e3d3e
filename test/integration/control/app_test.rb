# frozen_string_literal: true

require "test_helper"
require_relative "control_helpers"

class ControlAppTest < ServerTest
  include ControlHelpers

  parallelize_me!

  POOL_KEYS = %w[backlog running pool_capacity busy_threads io_threads backlog_max max_threads requests_count
                 reactor_max].freeze

  def test_routes_and_token
    start(:single, config: CONTROL)
    token = state.fetch("control_auth_token")

    assert_equal([403] * 4, [nil, "", token.chop, "#{token}0"].map { |wrong| control("stop", token: wrong).status })
    assert_equal({ "status" => "ok" }, json("gc"))
    assert_kind_of Integer, json("any/prefix/gc-stats").fetch("count")
    assert_includes json("thread-backtraces").map { _1.fetch("name") }, "main"
    assert_equal([404, 404], %w[nothing reload-worker-directory].map { control(_1).status })
    assert_equal({ "error" => "refork not available" }, json("refork"))
  end

  def test_its_files_are_private_and_go_with_the_server
    start(:single, config: CONTROL, umask: 0)
    files = [state_path, socket_path]

    assert_equal([0o600, 0o600], files.map { |path| File.stat(path).mode & 0o777 })
    refute_includes server.log, state.fetch("control_auth_token")
    assert_equal 200, control("stop").status
    assert_predicate server.await_exit, :success?
    assert_empty(files.select { |path| File.exist?(path) })
  end

  def test_it_answers_while_the_threads_are_full_and_is_not_counted
    start(:single, config: "#{CONTROL}\nthreads 1\nlog_requests")
    get
    hold_request
    gate.await
    2.times { hold_request }
    full = server.await("a backlog") { stats.then { _1 if _1["backlog"] == 2 } }

    assert_equal ["started_at", *POOL_KEYS, "versions"], full.keys
    assert_equal [2, 1, 0, 3, 0, 2, 1, 1], full.values_at(*POOL_KEYS.take(8))
    assert_equal 200, control("halt").status
    assert_predicate server.await_exit, :success?
    assert_includes server.log, "cut off 3 unfinished requests"
    refute_includes server.log, "/stats"
  end

  def test_data_only_on_a_port_with_a_token_that_needs_escaping
    start(:single, config: <<~RUBY)
      activate_control_app "tcp://127.0.0.1:0", auth_token: "a+b/c=", data_only: true
      #{STATE}
      state_permission 0o640
    RUBY

    assert_equal 0o640, File.stat(state_path).mode & 0o777
    assert_equal([200, 200], %w[a+b/c= a%2Bb%2Fc%3D].map { |token| control("stats", token:).status })
    assert_equal([200, 404, 404], %w[gc-stats stop thread-backtraces].map { |action| control(action).status })
  end

  def test_a_data_token_opens_only_the_figures
    start(:single, config: "activate_control_app 'auto', data_token: 'see'\n#{STATE}")

    assert_equal([200, 200, 403, 403], %w[stats gc-stats stop gc].map { control(_1, token: "see").status })
    assert_equal [403, 200], [control("stats", token: "other").status, control("stats").status]
  end

  def test_a_data_token_of_none_opens_only_the_figures_to_all
    start(:single, config: "activate_control_app 'auto', data_token: :none\n#{STATE}")

    assert_equal([200, 403], %w[stats stop].map { control(_1, token: "").status })
  end

  def test_a_cluster_counts_requests_for_each_worker_and_phases
    start(:unpreloaded, config: CONTROL)
    5.times { get }
    server.await("five requests") { request_counts.sum == 5 }

    assert_equal [2, 0, 2, 0], stats.values_at("workers", "phase", "booted_workers", "old_workers")
    assert_cluster_keys stats

    2.times { replace_workers }

    assert_equal [2, 0], stats.values_at("phase", "old_workers")
    assert_equal [0, 0], request_counts
    assert_equal children.sort, worker_pids.sort
  end

  def test_a_client_that_calls_during_a_restart_is_answered_with_the_same_token
    start(:preloaded, config: CONTROL)
    before = state
    deploy("two", after_trial(wait_at_gate))
    control("restart")
    gate.await
    url, token = before.fetch_values("control_url", "control_auth_token")
    client = connect(server, url).send_request("GET", "/stats?token=#{token}")
    expecting(RESTARTED) { gate.open }

    assert_equal 200, client.read_response.status
    assert_equal before, state
  end

  def test_it_keeps_its_token_when_the_config_fails_after_its_trial
    start(:preloaded, config: 'activate_control_app "unix://control.sock", auth_token: "old"')
    configure(:preloaded, 'activate_control_app "unix://control.sock"', after_trial('raise "broken"'))
    fail_to_restart
    url = "unix://#{server.path("control.sock")}"

    assert_equal([403, 200], [nil, "old"].map { |token| control("stats", token:, url:).status })
  end

  def test_neither_workers_nor_forks_hold_its_socket
    start(:preloaded, config: "#{CONTROL}\nafter_booted { fork { #{wait_at_gate} } }")
    gate.await
    socket = "socket:[#{procfs("net/unix").lines.grep(/ #{socket_path}$/).first.split[6]}]"
    server.await("the master alone to hold it") { children.none? { |pid| descriptors(pid).include?(socket) } }

    assert_includes descriptors(server.pid), socket
    assert_equal [3, 2], [children.size, stats["workers"]]
  end

  def test_a_state_file_that_cannot_be_written_fails_the_trial
    start(:single, config: CONTROL)
    configure(:single, 'state_path "missing/state.yml"')
    fail_to_restart

    assert_match(%r{cannot write the state file \S+/missing/state.yml: no such file}, server.log)
    assert_equal 200, control("stats").status
  end

  private

  def assert_cluster_keys(figures)
    worker = figures.fetch("worker_status").first

    assert_equal %w[started_at workers phase booted_workers old_workers worker_status versions], figures.keys
    assert_equal %w[started_at pid index phase booted last_checkin last_status], worker.keys
    assert_equal POOL_KEYS, worker.fetch("last_status").keys
    assert_match(/\A\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\z/, worker.fetch("last_checkin"))
  end

  def replace_workers
    expecting(RESTARTED) { control("phased-restart") }
    server.await("the old workers to end") { stats["workers"] == 2 }
  end

  def socket_path = state.fetch("control_url").delete_prefix("unix://")

  def worker_pids = stats.fetch("worker_status").map { |worker| worker.fetch("pid") }

  def request_counts = stats.fetch("worker_status").map { |worker| worker.dig("last_status", "requests_count") }

  def descriptors(pid)
    Dir["/proc/#{pid}/fd/*"].filter_map do |path|
      File.readlink(path)
    rescue Errno::ENOENT
      nil
    end
  end
end
