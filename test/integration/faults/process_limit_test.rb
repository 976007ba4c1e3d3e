# frozen_string_literal: true

require "test_helper"
require "support/rails_example"
require_relative "fault_helpers"

# The kernel refuses every new process and thread, as it does at `ulimit -u` or a cgroup's pids.max.
class ProcessLimitTest < ServerTest
  include FaultHelpers

  parallelize_me!

  # The limit does not bind root. This user is bound, and can still read a checkout that is root's.
  AS_NOBODY = %w[setpriv --reuid=65534 --inh-caps=+dac_override --ambient-caps=+dac_override].freeze
  AS_USER = Process.euid.zero? ? AS_NOBODY : [].freeze

  def test_a_master_that_cannot_fork_keeps_its_workers_and_tries_again
    serve_as_user workers: 2, worker_backoff_limit: 0.1
    at_the_limit do
      Process.kill("KILL", worker(0))
      server.await_log(/Worker 0 could not be started: .* Raise the limit on processes/, count: 2)

      assert_equal worker(1), answering_pid
    end

    refute_equal worker(0), worker(0, boot: 2)
  end

  def test_a_restart_that_cannot_start_its_trial_leaves_the_server_serving_and_able_to_stop
    serve_as_user workers: 2
    at_the_limit do
      server.signal("USR2")
      server.await_log(/Restart failed: .* Raise the limit on processes/)

      assert_serving
      assert_predicate stop, :success?
    end
  end

  def test_requests_wait_for_the_threads_that_there_are_and_a_stop_finishes_them
    serve_as_user threads: :auto
    at_the_limit do
      clients = Array.new(8) { connect.send_request("GET", route("/gate", gated: true)) }
      server.await_log("Cannot start another app thread")
      server.signal("INT")
      clients.each { gate.open }

      assert_equal(["opened"] * 8, clients.map { |client| client.read_response.body })
      clients.each(&:close)

      assert_predicate server.await_exit, :success?
    end
  end

  def test_a_last_thread_that_ends_at_the_limit_is_replaced_once_there_is_room
    serve_as_user "before_thread_exit { sleep 0.5 }", threads: 1 # Or Ruby 3.1 may reuse its native thread at once.

    assert_serving
    waiting = at_the_limit do
      connect.send_request("GET", "/end_last_thread").read_to_end(allow_reset: true)
      connect.send_request("GET", "/").tap { server.await_log("Cannot start another app thread") }
    end

    assert_answer 200, "hello", waiting.read_response
  end

  def test_live_streams_wait_for_threads_and_none_fails
    @server = start_server(**RailsExample.oncilla, command: AS_USER + RailsExample::ONCILLA)
    connect.get("/ticks?count=1")
    streams = at_the_limit do
      clients = Array.new(8) { connect.send_request("GET", "/ticks?count=2&ms=300") }
      clients.tap { server.await_log(/Started GET .*count=2/, count: 3) && sleep(0.3) }
    end

    assert_equal([2] * 8, streams.map { _1.read_response.body.scan("event: tick").size })
  end

  private

  def serve_as_user(config = nil, **settings)
    serve(config, **settings, command: AS_USER + ServerProcess::ONCILLA, binds: [ServerProcess::LOOPBACK])
  end

  def at_the_limit
    limit_processes(0)
    yield
  ensure
    limit_processes(Process.getrlimit(:NPROC).first) if server.running?
  end

  def limit_processes(count) = system(*AS_USER, "prlimit", "--pid=#{server.pid}", "--nproc=#{count}:", exception: true)
end
