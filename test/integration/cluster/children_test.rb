# frozen_string_literal: true

require "test_helper"
require "support/cluster_helpers"

class ApplicationChildrenTest < ServerTest
  include ClusterHelpers

  parallelize_me!

  CONTAINER = %w[unshare --map-root-user --pid --fork --mount-proc].freeze

  # Starts children of the master that end at once. Their owner asks for the statuses only when the server has stopped.
  OWNER = <<~'RUBY'
    pids = [spawn("exit 1")]
    before_fork do
      pids.push(spawn("exit 2"), Kernel.spawn("exit 3"), Process.spawn("exit 4", in: File::NULL), fork { exit!(5) },
                IO.popen("exit 6", err: File::NULL).pid)
    end
    after_stopped { puts "statuses #{pids.map { |pid| Process.wait2(pid).last.exitstatus }.join}" }
  RUBY

  def test_a_child_that_ends_does_not_disturb_its_workers_connections
    serve(workers: 1)
    idle = connect.tap { |client| client.get("/") }
    running = hold_request

    assert_answer 200, "7", connect.get("/child_exits")
    assert_answer 200, "TERM", connect.get("/child_terminated")
    gate.open

    assert_answer 200, "done", running.read_response
    assert_answer 200, worker(0).to_s, idle.get("/pid")
    assert_empty server.stderr
  end

  def test_a_child_that_lives_on_keeps_neither_connections_nor_the_port
    serve(workers: 1)
    client = connect
    child = client.get(route("/child_lingers", gated: true), headers: { "Connection" => "close" }).body
    gate.await

    assert_closed client
    client.close
    server.signal("TERM")
    await_end(server.pid)

    assert_raises(Errno::ECONNREFUSED) { connect }
    refute_predicate ProcessProbe.new(child), :ended?
  end

  def test_the_master_leaves_the_apps_children_to_their_owner
    serve(OWNER)
    stop

    assert_includes server.stdout, "statuses 123456"
  end

  def test_as_pid_1_the_server_collects_orphans
    [0, 1].each do |workers|
      serve_in_container(workers:)
      orphan = connect.get(route("/orphan", gated: true)).body

      assert exists?(orphan)
      gate.open
      server.await("the orphan to be collected") { !exists?(orphan) }
    end
  end

  def test_as_pid_1_the_master_collects_what_was_orphaned_while_the_app_loaded
    serve_in_container(prelude: "Process.wait(fork { print 'orphan ', fork { exit! }, $/ })")
    orphan = server.await_log(/orphan (\d+)/)[1]

    assert server.await("the orphan to be collected", timeout: 5) { !exists?(orphan) }
  end

  def test_as_pid_1_a_restart_collects_the_children_of_the_former_program
    serve_in_container("before_restart { print 'stray ', spawn('exit'), $/ }", workers: 0)
    Process.kill("USR2", children.first)
    stray = server.await_log(/stray (\d+)/)[1]
    server.await_log("Restarted")

    assert server.await("the child to be collected") { !exists?(stray) }
  end

  def test_as_pid_1_the_master_leaves_the_apps_children_to_their_owner
    serve_in_container(OWNER)
    Process.kill("TERM", -server.pid)
    server.await_log("Stopped")

    assert_equal "123456", server.await_log(/statuses (\d+)/)[1]
  end

  def test_as_pid_1_the_server_leaves_a_child_whose_thread_has_ended_to_its_owner
    serve_in_container(workers: 0, threads: 1) # On Ruby 3.1, a spare app thread could take over the native one.

    assert_answer 200, "7", connect.get("/child_of_ended_thread")
  end

  def test_as_pid_1_the_master_supervises_the_workers_of_a_template
    serve_in_container("warm_up '/pid', rounds: 1", template_timeout: 8)

    assert_includes server.log, "is ready, and workers fork from it"
    expecting(/killed by SIGKILL.*booted in/m) { connect.send_request("GET", "/die") }
    Process.kill("TERM", -server.pid)
    server.await_log("Stopped")
  end

  private

  def serve_in_container(config = "", **options)
    skip "needs process namespaces with their own /proc" unless system(*CONTAINER, "true", err: File::NULL)
    serve(config, command: CONTAINER + ServerProcess::ONCILLA, binds: [ServerProcess::LOOPBACK], **options)

    assert_includes server.stdout, "pid 1\n"
  end

  def exists?(pid) = connect.get("/exists?pid=#{pid}").body == "true"
end
