# frozen_string_literal: true

require "test_helper"
require "support/cluster_helpers"

class SupervisionTest < ServerTest
  include ClusterHelpers

  parallelize_me!

  def test_a_dead_worker_is_replaced_and_clients_wait_for_the_new_one
    serve(workers: 1)
    Process.kill("KILL", worker(0))
    await_end(worker(0))
    answered_by = answering_pid

    assert_equal worker(0, boot: 2), answered_by
    server.await_log("Worker 0 (pid #{worker(0)}) was killed by SIGKILL. Starting another.")
  end

  def test_a_worker_that_is_told_to_stop_finishes_its_request_and_is_replaced
    serve(workers: 1)
    client = hold_request
    Process.kill("TERM", worker(0))
    successor = worker(0, boot: 2)
    gate.open

    assert_answer 200, "done", client.read_response
    await_collection(worker(0))

    assert_equal successor.to_s, client.get("/pid").body
    assert_includes server.log, "Worker 0 (pid #{worker(0)}) was told to stop"
  end

  def test_a_worker_that_stops_checking_in_is_replaced
    serve("worker_timeout 1; worker_check_interval 0.05")
    Process.kill("STOP", worker(0))
    server.await_log("Worker 0 (pid #{worker(0)}) has not checked in for 1s (worker_timeout)")
    await_collection(worker(0))

    refute_equal worker(0), worker(0, boot: 2)
    refute_predicate ProcessProbe.new(worker(1)), :ended?
  end

  def test_a_replacement_that_never_boots_is_replaced
    serve("worker_boot_timeout 1.5; before_worker_boot { File.delete('hang') && sleep if File.exist?('hang') }",
          workers: 1)
    server.write("hang", "")
    Process.kill("KILL", worker(0))
    await_collection(server.await_log(/\(pid (\d+)\) did not boot within 1.5s \(worker_boot_timeout\)/)[1])

    assert_equal worker(0, boot: 2), answering_pid
  end

  def test_repeated_crashes_back_off_up_to_the_limit
    serve("worker_backoff_limit 0.7; before_worker_boot { exit!(3) if File.exist?('crash') }", workers: 1)
    server.write("crash", "")
    waited = Deadline.measure do
      Process.kill("KILL", worker(0))
      server.await_log("exited with status 3. Starting another in 0.7s.")
      File.delete(server.path("crash"))
      worker(0, boot: 2)
    end

    assert_equal [".", " in 0.5s.", " in 0.7s."], server.stderr.scan(/Starting another(.*)/).flatten.take(3)
    assert_operator waited, :>=, 1.2
    assert_serving
  end

  def test_ttin_adds_a_worker_and_ttou_removes_the_youngest_but_never_the_last
    serve(workers: 1)
    server.signal("TTIN")
    added = worker(1)
    server.signal("TTOU")
    await_collection(added)
    server.signal("TTOU")
    server.await_log(/^Workers: 1$/, count: 2)

    assert_equal worker(0), answering_pid
    assert_empty server.stderr
  end

  def test_ttou_can_remove_the_oldest_which_finishes_its_request
    serve("worker_culling_strategy :oldest", workers: 1)
    client = hold_request
    server.signal("TTIN")
    added = worker(1)
    server.signal("TTOU")
    server.await_log(/^Workers: 1$/)
    gate.open

    assert_answer 200, "done", client.read_response
    await_collection(worker(0))

    assert_equal added, answering_pid
  end

  def test_workers_finish_their_requests_and_leave_when_the_master_is_killed
    serve
    client = hold_request
    server.signal("KILL")
    server.await_log("has lost its master", count: 2)
    await_refusal
    gate.open

    assert_answer 200, "done", client.read_response
    assert_closed client
    client.close
    [worker(0), worker(1)].each { |pid| await_end(pid) }
  end

  def test_a_booting_worker_leaves_when_the_master_is_killed
    launch(workers: 1, prelude: "puts %(loading in \#{Process.pid}); sleep")
    pid = server.await_log(/loading in (\d+)/)[1]
    server.signal("KILL")

    assert await_end(pid)
  end

  # Workers update the scoreboard with every connection, so under this traffic a kill lands among the updates.
  def test_workers_killed_under_traffic_leave_a_scoreboard_that_works
    serve("threads 1; worker_backoff_limit 0.001")
    under_traffic { kill_both_workers(times: 5) }
    clients = Array.new(2) { connect.send_request("GET", route("/held", gated: true)) }
    gate.await(2)
    2.times { gate.open }

    assert_equal(%w[done done], clients.map { |client| client.read_response.body })
    assert_predicate stop, :success?
    assert_equal ["was killed by SIGKILL. Starting another."] * 10, server.stderr.scan(/\(pid \d+\) (.*)/).flatten
  end

  def test_the_backtrace_signal_shows_every_process_and_disturbs_none
    serve
    client = hold_request
    server.signal(Signal.list.key?("INFO") ? "INFO" : "PWR")
    [server.pid, worker(0), worker(1)].each { |pid| server.await_log("Thread main of pid #{pid}\n") }
    server.await_log(/supervised_app.rb:\d+:in .*held/)
    gate.open

    assert_answer 200, "done", client.read_response
    assert_empty server.stderr
  end

  private

  def kill_both_workers(times:)
    (1..times).each { |boot| [0, 1].each { |index| Process.kill("KILL", worker(index, boot:)) } }
    [0, 1].each { |index| worker(index, boot: times + 1) }
  end

  def under_traffic
    done = false
    address = URI(server.url)
    traffic = Thread.new { visit(address) until done }
    yield
  ensure
    done = true
    traffic.join
  end

  def visit(address)
    TCPSocket.open(address.host, address.port) do |socket|
      socket.write(RawClient.request("GET", "/"))
      socket.wait_readable(Deadline::DEFAULT_SECONDS)
    end
  rescue Errno::ECONNRESET, Errno::EPIPE
    nil # Its worker was killed.
  end
end
