# frozen_string_literal: true

require "test_helper"
require "support/cluster_helpers"

class ClusterStopTest < ServerTest
  include ClusterHelpers

  parallelize_me!

  TERM = Signal.list.fetch("TERM")
  STOPPED = "after_stopped { puts 'hook: stopped' }"

  def test_term_closes_the_listeners_at_once_and_finishes_the_running_request
    serve(STOPPED, binds: [ServerProcess::LOOPBACK, "unix://app.sock"])
    client = hold_request
    server.signal("TERM")
    await_refusal

    refute_path_exists server.path("app.sock")
    assert_equal TERM, finish(client).termsig
    assert_includes server.stdout, "hook: stopped"
  end

  def test_term_finishes_queued_and_half_received_requests
    serve("threads 1", workers: 1)
    running = hold_request
    queued = Array.new(5) { connect.send_request("GET", "/") }
    uploading = connect.write(RawClient.request("POST", "/fingerprint", body: "abcd").chop)
    server.signal("TERM")
    await_refusal
    gate.open

    assert_answer 200, "done", running.read_response
    assert_equal(["hello"] * 5, queued.map { |client| client.read_response.body })
    assert_answer 200, fingerprint("abcd"), uploading.write("d").read_response
  end

  def test_term_can_end_with_status_0
    serve("raise_exception_on_sigterm false")

    assert_equal 0, stop("TERM").exitstatus
  end

  # As a terminal and systemd send them.
  def test_a_signal_to_the_whole_group_finishes_the_request_and_starts_no_worker
    { "INT" => [0, nil], "TERM" => [nil, TERM] }.each do |signal, ending|
      serve
      client = hold_request
      Process.kill(signal, -server.pid)
      await_refusal

      assert_equal(ending, finish(client).then { [_1.exitstatus, _1.termsig] })
      assert_equal 2, server.stdout.scan("booted").size
    end
  end

  def test_a_repeated_term_or_a_first_int_does_not_cut_a_stop_short
    serve
    client = hold_request
    server.signal("TERM")
    await_refusal
    %w[TERM INT TTIN USR2].each { |name| server.signal(name) }

    assert_equal TERM, finish(client).termsig
  end

  def test_a_second_int_stops_at_once
    serve(STOPPED)
    client = hold_request
    server.signal("INT")
    server.await_log("Ctrl-C again")
    server.signal("INT")

    assert_equal 0, server.await_exit.exitstatus
    assert_empty client.read_to_end(allow_reset: true)
    refute_includes server.log, "hook: stopped"
  end

  def test_term_during_the_boot_of_the_workers_ends_the_server_quietly
    launch("preload_app! false", prelude: "puts 'loading'; sleep").await_log("loading", count: 2)

    assert_equal TERM, stop("TERM").termsig
    assert_empty server.stderr
  end

  def test_a_request_is_cut_off_at_the_shutdown_timeout
    serve("worker_shutdown_timeout 0.1")
    client = hold_request
    server.signal("TERM")

    assert_equal TERM, server.await_exit.termsig
    assert_empty client.read_to_end(allow_reset: true)
    assert_match(/cut off 1 unfinished request after 0.1s \(worker_shutdown_timeout\)\n\z/, server.stderr)
  end

  def test_a_worker_that_cannot_stop_is_killed
    serve("worker_shutdown_timeout 0.1; before_worker_shutdown { sleep }", workers: 1)

    assert_equal TERM, stop("TERM").termsig
    assert_includes server.stderr, "Worker 0 (pid #{worker(0)}) did not stop within 0.1s (worker_shutdown_timeout)"
  end

  def test_websockets_are_closed_cleanly_after_their_grace_and_event_streams_finish
    serve("stream_shutdown_grace 0.1")
    websocket, events = open_streams
    server.signal("TERM")

    assert_closed websocket
    gate.open

    assert_equal ["last", nil], [events.read_chunk, events.read_chunk]
    events.close

    assert_equal TERM, server.await_exit.termsig
    assert_empty server.stderr
  end

  def test_streams_work_during_a_stop_and_the_shutdown_timeout_ends_them
    serve("stream_shutdown_grace 600; worker_shutdown_timeout 1.5")
    websocket, events = open_streams
    server.signal("TERM")
    await_refusal

    assert_equal "ping\n", websocket.write("ping\n").read(5)
    assert_equal TERM, server.await_exit.termsig
    assert_closed websocket
    refute_includes events.read_to_end(allow_reset: true), "last"
    refute_includes server.stderr, "killed"
  end

  private

  # Lets the held request end, and returns the server's exit status.
  def finish(client)
    gate.open
    response = client.read_response

    assert_answer 200, "done", response
    assert_equal "close", response["connection"]
    client.close

    server.await_exit.tap { assert_empty server.stderr }
  end

  def open_streams
    websocket = connect
    events = connect.send_request("GET", route("/events", gated: true))

    assert_equal 101, websocket.get("/upgrade", headers: { "Upgrade" => "websocket" }).status
    assert_equal [200, "first"], [events.read_head.status, events.read_chunk]
    [websocket, events]
  end
end
