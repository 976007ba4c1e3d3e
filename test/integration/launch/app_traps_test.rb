# frozen_string_literal: true

require "test_helper"
require "support/cluster_helpers"

# An application's own signal handlers run, as they do on Puma.
class AppTrapsTest < ServerTest
  include ClusterHelpers

  parallelize_me!

  ROTATING = 'trap("HUP") { puts "rotated in %d" % Process.pid }'

  { single: 0, cluster: 2 }.each do |mode, workers|
    define_method(:"test_hup_is_the_applications_in_#{mode}_mode") do
      serve(workers:, prelude: ROTATING)
      pids = workers.zero? ? [server.pid] : Array.new(workers) { |index| worker(index) }
      Process.kill("HUP", *pids)
      pids.each { |pid| server.await_log("rotated in #{pid}") }

      assert_serving
      refute_includes server.log, "Stopping"
    end
  end

  def test_a_trap_that_is_older_than_the_server_keeps_hup
    serve(ROTATING, workers: 0)
    server.signal("HUP")
    server.await_log("rotated")

    assert_serving
  end

  def test_a_trap_for_term_can_pass_it_on
    serve(workers: 0, prelude: 'former = trap("TERM") { puts "flushed"; former.call }')
    client = hold_request
    server.signal("TERM")
    server.await_log("Stopping")
    gate.open

    assert_equal 200, client.read_response.status
    assert_includes server.log, "flushed"
  end

  def test_a_master_keeps_term_for_itself
    serve(prelude: 'trap("TERM") { puts "swallowed" }')

    assert_equal Signal.list["TERM"], stop("TERM").termsig
  end

  def test_a_worker_has_its_number_in_its_program_name
    serve("before_worker_boot { puts $0 }")
    server.await_log(/^puma: cluster worker 1: #{server.pid} /)

    assert_match(/\Aoncilla: cluster worker 1: /, ProcessProbe.new(worker(1)).title)
  end

  def test_a_variable_that_a_restart_hook_sets_reaches_the_new_program
    serve('before_restart { ENV["SAME"] = "1"; ENV["NEW"] = "2"; ENV.delete("OLD") }',
          workers: 0, env: { "OLD" => "3" },
          prelude: 'p ENV.values_at("SAME", "NEW", "OLD"); ENV["SAME"] = "1"')
    server.signal("USR2")
    server.await_log(/^Restarted$/)

    assert_equal ['[nil, nil, "3"]', '["1", "2", nil]'], server.stdout.scan(/^\[.*/)
  end

  def test_compaction_before_the_fork_can_be_turned_off
    counts = [true, false].map do |wanted|
      serve("compact_before_fork #{wanted}", prelude: 'def Process.warmup = puts("compacting")')
      server.log.scan("compacting").size
    end

    assert_equal [1, 0], counts
  end
end
