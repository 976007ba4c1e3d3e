# frozen_string_literal: true

require "test_helper"
require_relative "process_helpers"

class WorkerReplacementTest < ServerTest
  include ProcessHelpers

  parallelize_me!

  ONE_WORKER = ["workers 1", "silence_single_worker_warning", METRICS].freeze
  GROWING = <<~RUBY
    use(Struct.new(:app) do
      def call(env) = app.call(env).tap { $ballast = "x" * (120 << 20) if env["PATH_INFO"] == "/grow" }
    end)
  RUBY

  # Points the master at the test's own files for a control group that is full.
  FULL_CGROUP = <<~RUBY
    require "oncilla/os/cgroup"
    Oncilla::Cgroup.prepend(Module.new { def initialize = super(root: Dir.pwd) })
  RUBY
  CGROUP_FILES = { "proc/self/cgroup" => "0::/\n", "sys/fs/cgroup/memory.max" => "1000\n" }.freeze

  def test_a_worker_over_its_memory_limit_is_replaced_with_no_failed_request
    start(:preloaded, config: [*ONE_WORKER, 'memory_limit "100MB"'], rackup: release("one", GROWING),
                      env: Sanitizers.lean)
    old = replacing { check("/grow", server.url) }

    assert_match(/\(pid #{old}\) uses \d+MiB, over memory_limit \(100MiB\)\. Replacing it\./, server.log)
    assert_equal [1, 0], [replacements(:memory), replacements(:timeout)]
  end

  def test_a_worker_with_an_overdue_request_is_replaced_with_no_other_failed_request
    start(:preloaded, config: [*ONE_WORKER, "request_timeout 1, grace: 0.1"])
    old = replacing { assert_equal 504, hold_request.read_response.status }

    assert_includes server.log, "(pid #{old}) has a request that outlasted request_timeout and its grace."
    assert_equal 1, replacements(:timeout)
  end

  def test_without_room_the_old_worker_ends_first_and_clients_wait
    hooks = 'after_worker_shutdown { puts "ended" }; before_worker_fork { puts "forking" }'
    start(:preloaded, config: [*ONE_WORKER, 'memory_limit "100MB"', hooks, FULL_CGROUP], files: CGROUP_FILES,
                      rackup: release("one", GROWING), env: Sanitizers.lean)
    replacing { check("/grow", server.url) }
    server.await_log("forking", count: 2)

    assert_equal %w[forking ended forking], server.stdout.scan(/^(?:forking|ended)$/)
  end

  def test_a_limit_below_the_size_at_boot_slows_down_and_says_so
    start(:preloaded, config: ['memory_limit "1MB"', "replacement_pause 0.1"])
    under_traffic { server.await_log("Replacements repeat, so the next waits 0.8s") }

    assert_includes server.log, "and was over it from its boot. Raise the limit."
  end

  def test_a_crash_is_counted
    start(:preloaded, config: METRICS)
    expecting(/booted/) { Process.kill("KILL", children.first) }

    assert_equal 1, replacements(:crash)
  end

  def test_single_mode_says_that_a_memory_limit_needs_workers
    start(:single, config: 'memory_limit "1GB"')

    assert server.await_log("config/oncilla.rb:2: `memory_limit` does nothing without workers")
  end

  private

  # Returns the pid of the worker that the block has doomed, once its successor has answered.
  def replacing
    old = children.first
    under_traffic do
      yield
      server.await("the old worker to end") { ended?(old) }

      refute_equal old.to_s, get["pid"]
    end
    old
  end

  def replacements(cause) = metric(%(worker_replacements_total.cause="#{cause}"))
end
