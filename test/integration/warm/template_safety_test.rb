# frozen_string_literal: true

require "test_helper"
require_relative "warm_helpers"

# What keeps a worker from becoming the template, and what the master does when a template fails.
class TemplateSafetyTest < ServerTest
  include WarmHelpers

  parallelize_me!

  def test_each_unexplained_thread_and_descriptor_is_named_with_its_origin
    serve(template_timeout: 4)
    TCPServer.open("127.0.0.1", 0) do |service|
      port = service.addr[1]
      ["thread", "socket?port=#{port}", "pipe", "written_file"].each { |thing| get("/leave_#{thing}") }
      refused = answering_pid
      expecting(REFUSED) { server.signal("URG") }
      await_collection(refused)

      assert_match(/thread "poller", started at \S+warm_app.rb:\d+/, server.log)
      assert_match(/socket to 127.0.0.1:#{port}, opened at \S+warm_app.rb:\d+/, server.log)
    end
    assert_match(/descriptor \d+, pipe:/, server.log)
    assert_includes server.log, "/scratch, open for writing"
    assert_serving
    refute_match READY, server.log
  end

  def test_what_a_fork_does_not_harm_is_kept
    serve("fork_safe 'poller'")
    %w[marked_thread datagram_socket log thread].each { |thing| get("/leave_#{thing}") }
    refork

    refute_includes server.log, REFUSED
  end

  def test_a_hook_can_clear_the_way
    serve("before_refork { WarmApp::KEPT.each(&:kill) }")
    get("/leave_thread")
    refork

    refute_includes server.log, REFUSED
  end

  def test_a_file_that_is_being_read_has_a_position_in_each_worker
    serve(files: { "digits" => "0123456789" })
    get("/next_digit")
    (1..2).each do |generation|
      refork(generation)
      digits = Array.new(2) do
        pid, digit = get("/next_digit").body.split
        digit if expecting("booted in") { Process.kill("KILL", pid.to_i) }
      end

      assert_equal %w[1 1], digits
    end
  end

  def test_a_worker_near_the_memory_limit_is_refused
    serve("before_refork { WarmApp::KEPT << ('x' * (600 << 20)) }", memory_limit: "640MiB")
    expecting("too close to memory_limit") { server.signal("URG") }

    assert_serving
  end

  { "KILL" => "was killed by SIGKILL", "STOP" => "did not fork within" }.each do |signal, report|
    define_method(:"test_the_master_takes_over_from_a_template_that_got_#{signal}") do
      serve
      get("/touch")
      worker, = refork
      Process.kill(signal, template)
      expecting("booted in") { Process.kill("KILL", worker) }
      await_collection(template)

      assert_match(/Template \(pid #{template}\) #{report}/, server.log)
      assert_equal 0, lineage.touches
    end
  end

  def test_the_master_takes_over_from_a_template_whose_workers_do_not_boot
    serve("after_refork { exit 3 }")
    expecting("forked a worker that did not boot") { server.signal("URG") }
    await_collection(template)

    assert_serving
    assert_stops
  end

  def test_a_template_that_hangs_in_a_hook_holds_up_no_stop
    serve("before_refork { puts 'in the hook'; sleep }", template_timeout: 1)
    expecting("in the hook") { server.signal("URG") }

    assert_stops
  end

  def test_a_restart_during_a_promotion_lets_the_worker_finish
    serve
    held = hold_request
    expecting("booted in") { server.signal("URG") }
    expecting(/^Restarted$/) { server.signal("USR2") }
    gate.open

    assert_answer 200, "done", held.read_response
    server.await("one child") { children.size == 1 }
    refork
  end

  def test_all_end_when_the_master_is_killed
    serve
    refork
    server.signal("KILL")

    assert_predicate server.await_exit, :signaled?
  end

  def test_term_to_the_whole_group_stops_the_server
    serve
    refork
    Process.kill("TERM", -server.pid)

    assert_equal Signal.list["TERM"], server.await_exit.termsig
  end

  def test_the_master_collects_the_orphans_that_it_adopts
    serve
    refork
    orphan = Integer(get(route("/orphan", gated: true)).body)

    assert_includes children, orphan
    gate.open
    await_collection(orphan)
  end

  private

  def settings = super.merge(workers: 1, fork_worker: 0)
end
