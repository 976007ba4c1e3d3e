# frozen_string_literal: true

require "test_helper"
require "support/cluster_helpers"

class ClusterHooksTest < ServerTest
  include ClusterHelpers

  parallelize_me!

  HOOKS = <<~'RUBY'
    master = Process.pid
    say = ->(text) { $stdout.write("#{Process.pid == master ? "master" : "worker"}: #{text}\n") }
    %i[before_fork before_worker_fork after_worker_fork before_worker_boot before_worker_shutdown after_booted
       after_stopped].each { |name| public_send(name) { |*arguments| say.call("#{name} #{arguments}") } }
    after_worker_shutdown { |gone| say.call("after_worker_shutdown #{[gone.index, gone.pid, gone.process_status.to_i]}") }
  RUBY
  MODES = 'single { after_booted { puts "mode: single" } }; cluster { after_booted { puts "mode: cluster" } }'

  def test_hooks_run_in_order_in_their_process_with_their_arguments
    serve(HOOKS, workers: 1, prelude: "puts 'worker: loading'")
    stop

    assert_equal ["before_fork [nil]", "before_worker_fork [0]", "after_worker_fork [0]", "after_booted []",
                  "after_worker_shutdown [0, #{worker(0)}, 0]", "after_stopped []"], said_by("master")
    assert_equal ["before_worker_boot [0]", "loading", "before_worker_shutdown [0]"], said_by("worker")
    assert_match(/loading.*after_booted.*before_worker_shutdown.*after_worker_shutdown/m, server.stdout)
  end

  def test_a_replacement_runs_the_hooks_of_a_worker_and_not_those_of_the_server
    serve(HOOKS)
    Process.kill("KILL", worker(1))
    worker(1, boot: 2)
    stop

    assert_equal ["after_worker_shutdown [1, #{worker(1)}, 9]", "before_worker_fork [1]", "after_worker_fork [1]"],
                 said_by("master").drop_while { _1 != "after_booted []" }[1, 3]
    assert_equal ["before_fork [nil]", "after_booted []"], said_by("master").grep(/before_fork|after_booted/)
  end

  def test_the_shutdown_hook_waits_for_the_last_request
    serve("before_worker_shutdown { puts File.exist?('released') ? 'after the request' : 'early' }", workers: 1)
    client = hold_request
    server.signal("TERM")
    await_refusal
    server.write("released", "")
    gate.open

    assert_answer 200, "done", client.read_response
    client.close
    server.await_exit

    assert_includes server.stdout, "after the request"
  end

  def test_hooks_with_one_key_share_a_hash
    serve(<<~'RUBY', workers: 1)
      on_worker_boot(:cache) { |index, data| data[:note] = "from #{index}" }
      %i[cache other].each { |key| on_worker_shutdown(key) { |_, data| puts "worker: #{key} #{data.values}" } }
    RUBY
    stop

    assert_equal ['cache ["from 0"]', "other []"], said_by("worker")
  end

  def test_an_error_in_a_fork_or_worker_hook_is_logged_and_the_rest_still_run
    names = %w[before_fork before_worker_fork after_worker_fork before_worker_boot before_worker_shutdown
               after_worker_shutdown]
    serve(names.map { |name| "#{name} { raise 'oops' }; #{name} { puts 'ran #{name}.' }\n" }.join, workers: 1)

    assert_serving
    assert_predicate stop, :success?
    assert_equal names.sort, server.stderr.scan(/Error in the (\w+) hook: RuntimeError: oops/).flatten.sort
    assert_equal names.sort, server.stdout.scan(/ran (\w+)\./).flatten.sort
  end

  def test_an_error_in_after_booted_ends_the_server_and_its_workers
    assert_equal 1, launch("after_booted { raise 'oops' }").await_exit.exitstatus
    assert_includes server.stderr, "oops"
  end

  def test_without_workers_their_hooks_warn_and_never_run
    serve(HOOKS, workers: 0)
    stop

    assert_equal ["after_booted []", "after_stopped []"], said_by("master")
    assert_equal 6, server.stderr.scan(%r{^Warning: config/oncilla.rb:\d+: `\w+` never runs without workers}).size
  end

  def test_only_the_block_for_the_mode_applies
    { 0 => "single", 2 => "cluster" }.each do |workers, mode|
      serve("#{MODES}; cluster { before_fork {} }", workers:)
      stop

      assert_equal [[mode], ""], [said_by("mode"), server.stderr]
    end
  end

  private

  def said_by(role) = server.stdout.scan(/^#{role}: (.*)$/).flatten
end
