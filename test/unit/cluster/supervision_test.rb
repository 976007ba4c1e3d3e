# frozen_string_literal: true

require "test_helper"
require_relative "fake_cluster"

class SupervisionTest < Minitest::Test
  def test_has_booted_once_every_worker_serves
    cluster = FakeCluster.new(workers: 2)
    cluster.step
    cluster.children.first.phase = :serving
    cluster.step

    assert_empty cluster.milestones
    assert_equal [:booted], cluster.settle.milestones
    assert_predicate cluster.supervisor, :settled?
  end

  def test_a_failed_first_boot_stops_everything
    cluster = FakeCluster.new(workers: 2)
    cluster.step
    cluster.children.first.finish(1)

    assert_equal :stopped, cluster.tap(&:step).settle.supervisor.state
    assert_equal "Worker 0 (pid 100) exited with status 1", cluster.supervisor.failure
    assert_equal 2, cluster.children.size
  end

  def test_a_dead_worker_is_replaced_at_once_and_the_log_says_why
    cluster = FakeCluster.new(workers: 2).settle
    cluster.children.last.die
    cluster.step

    assert_equal [1], cluster.wanted(:booting).map(&:index)
    assert_includes cluster.log, "Worker 1 (pid 101) was killed by SIGKILL. Starting another."
  end

  def test_repeated_crashes_wait_longer_up_to_the_limit
    cluster = FakeCluster.new(workers: 1, worker_backoff_limit: 4).settle

    assert_equal [0, 0.5, 1, 2, 4, 4], Array.new(6) { wait_after_crash(cluster) }
  end

  def test_a_worker_that_served_for_long_starts_a_new_count
    cluster = FakeCluster.new(workers: 1, worker_backoff_limit: 4).settle
    3.times { wait_after_crash(cluster) }
    cluster.settle.pass(4)

    assert_equal 0, wait_after_crash(cluster)
  end

  def test_a_silent_worker_is_killed_and_replaced
    cluster = FakeCluster.new(workers: 1, worker_timeout: 10).settle
    cluster.pass(20)
    cluster.children.first.since_check_in = 10.1
    cluster.step

    assert_equal [[:kill], []], cluster.children.map(&:signals)
    assert_includes cluster.log, "has not checked in for 10s (worker_timeout)"
  end

  def test_silence_while_the_master_was_paused_too_is_forgiven
    cluster = FakeCluster.new(workers: 1, worker_timeout: 10).settle
    cluster.now += 600
    cluster.children.first.since_check_in = 600.0
    cluster.pass(10)

    assert_empty cluster.children.first.signals
    cluster.pass(0.5)

    assert_equal [:kill], cluster.children.first.signals
  end

  def test_a_replacement_that_never_boots_is_killed_and_its_sockets_are_closed
    cluster = FakeCluster.new(workers: 1, worker_boot_timeout: 3).settle
    cluster.children.first.die
    cluster.pass(3.5)

    assert_equal [:kill], cluster.children[1].signals
    assert_equal [0], cluster.closed_indexes
    assert_includes cluster.log, "did not boot within 3s (worker_boot_timeout)"
  end

  def test_a_fork_that_fails_is_tried_again
    cluster = FakeCluster.new(workers: 1).settle
    cluster.refusing = true
    cluster.children.first.die
    cluster.pass(1)
    cluster.refusing = false
    cluster.pass(2)

    assert_equal 1, cluster.wanted(:booting).size
    assert_includes cluster.log, "Worker 0 could not be started"
    assert_includes cluster.closed_indexes, 0
  end

  def test_a_worker_that_someone_else_stops_is_replaced_while_it_drains
    cluster = FakeCluster.new(workers: 1).settle
    cluster.children.first.phase = :leaving
    cluster.step

    assert_equal 1, cluster.wanted(:booting).size
  end

  def test_shrinking_takes_the_youngest_or_the_oldest_and_never_the_last
    { youngest: [1, 2], oldest: [0] }.each do |strategy, candidates|
      cluster = FakeCluster.new(workers: 1, worker_culling_strategy: strategy).settle
      cluster.pass(1)
      cluster.supervisor.grow
      cluster.settle
      2.times { cluster.supervisor.shrink }

      assert_equal [0, 1] - candidates, cluster.settle.wanted(:serving).map(&:index)
      assert_equal candidates.take(1), cluster.closed_indexes
    end
  end

  def test_a_stop_kills_a_worker_that_outstays_its_deadline
    cluster = FakeCluster.new(workers: 1, worker_shutdown_timeout: 5).settle
    cluster.supervisor.stop
    cluster.pass(7)

    assert_equal [:retire], cluster.children.first.signals
    cluster.pass(0.25)

    assert_equal %i[retire kill], cluster.children.first.signals
    assert_equal :stopped, cluster.settle.supervisor.state
  end

  private

  def wait_after_crash(cluster)
    crashed_at = cluster.now
    cluster.children.last.die
    cluster.step
    cluster.pass(0.25) while cluster.wanted(:booting).empty?
    cluster.now - crashed_at
  end
end
