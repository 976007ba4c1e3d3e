# frozen_string_literal: true

require "test_helper"
require_relative "fake_cluster"

class ReplacementTest < Minitest::Test
  MIB = 1 << 20

  def test_the_successor_serves_before_a_large_worker_retires
    start(workers: 1).memory = 200 * MIB
    @cluster.pass(10)

    assert_equal [[], []], @cluster.children.map(&:signals)
    assert_empty @cluster.counted
    @cluster.settle

    assert_equal [[:retire], []], @cluster.children.map(&:signals)
    assert_equal [:memory], @cluster.counted
    assert_includes @cluster.log, "Worker 0 (pid 100) uses 200MiB, over memory_limit (100MiB). Replacing it."
  end

  def test_a_worker_at_its_limit_or_without_one_stays
    { "100MB" => 100 * MIB, "off" => 1 << 40 }.each do |memory_limit, memory|
      start(workers: 1, memory_limit:).memory = memory
      @cluster.pass(10)

      assert_equal 1, @cluster.children.size
    end
  end

  def test_timeouts_and_memory_share_a_budget_whose_pause_starts_when_the_old_worker_has_ended
    start(workers: 2).overdue = 1
    @cluster.children[1].memory = 200 * MIB
    @cluster.step
    @cluster.children.last.phase = :serving
    @cluster.pass(20)
    @cluster.settle.pass(4.75)

    assert_equal [0, 1, 0], @cluster.children.map(&:index)
    @cluster.pass(0.25)

    assert_equal [0, 1, 0, 1], @cluster.children.map(&:index)
    assert_equal %i[timeout memory], @cluster.settle.counted
  end

  def test_a_limit_below_the_size_at_boot_is_no_fork_storm
    start(workers: 4, memory_limit: "10MB", replacement_pause_limit: 60)

    assert_equal [5, 10, 20, 40, 60, 60], gaps_between_forks(200)
    assert_includes @cluster.log, "over memory_limit (10MiB), and was over it from its boot. Raise the limit."
    assert_includes @cluster.log, "Replacements repeat, so the next waits 60s."
  end

  def test_an_outage_is_no_fork_storm_and_passes_over_no_worker
    start(workers: 3)
    gaps = gaps_between_forks(160) { @cluster.wanted(:serving).each { |child| child.overdue = 1 } }

    assert_equal [5, 10, 20, 40, 80], gaps
    assert_equal [0, 1, 2] * 3, @cluster.children.map(&:index)
    assert_includes @cluster.log, "If a dependency is down"
  end

  def test_the_pause_is_forgotten_after_a_quiet_spell
    start(workers: 1, request_timeout: 30)
    [0, 49, 59, 80, 49].each do |seconds|
      @cluster.pass(seconds)
      @cluster.children.last.overdue = 1
      @cluster.settle
    end

    assert_equal %w[10 20 10], @cluster.log.scan(/the next waits (\d+)s/).flatten
    assert_equal [:timeout] * 5, @cluster.counted
  end

  def test_a_successor_that_fails_to_boot_leaves_the_old_worker_serving_and_costs_a_pause
    old = start(workers: 1).tap { _1.overdue = 1 }
    @cluster.step
    @cluster.children.last.finish(1)
    @cluster.pass(5)

    assert_equal [2, [], []], [@cluster.children.size, old.signals, @cluster.counted]
    @cluster.pass(0.25)

    assert_equal 3, @cluster.children.size
  end

  def test_without_room_the_old_worker_ends_before_its_successor_starts
    old = start(workers: 1).tap { _1.memory = 200 * MIB }
    @cluster.room = 49 * MIB
    @cluster.pass(10)

    assert_equal [[:retire]], @cluster.children.map(&:signals)
    old.finish
    @cluster.step

    assert_equal [2, [:memory]], [@cluster.children.size, @cluster.counted]
    assert_includes @cluster.log, "no room for one more worker"
  end

  def test_room_for_a_fresh_worker_is_enough
    start(workers: 1).memory = 200 * MIB
    @cluster.room = 50 * MIB
    @cluster.step

    assert_equal [[], []], @cluster.children.map(&:signals)
  end

  def test_a_stop_or_a_broken_release_replaces_nobody
    %i[stop keep_size].each do |order|
      start(workers: 1).overdue = 1
      @cluster.supervisor.public_send(order)
      @cluster.pass(10)

      assert_equal [1, []], [@cluster.children.size, @cluster.counted]
    end
  end

  def test_crashes_and_silence_are_counted_and_restarts_are_not
    start(workers: 2).die
    @cluster.settle.children[1].since_check_in = 61
    @cluster.pass(61)
    @cluster.settle.supervisor.restart

    assert_equal %i[crash unresponsive], @cluster.settle.counted
  end

  private

  # Returns the first worker.
  def start(**options) = (@cluster = FakeCluster.new(memory_limit: "100MB", **options).settle).children.first

  # Workers boot and end at once.
  def gaps_between_forks(seconds)
    times = (0...(seconds * 4)).filter_map do |tick|
      yield if block_given?
      @cluster.now = tick / 4.0
      before = @cluster.children.size
      @cluster.settle
      @cluster.now if @cluster.children.size > before
    end
    times.each_cons(2).map { |earlier, later| (later - earlier).round }
  end
end
