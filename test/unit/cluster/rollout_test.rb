# frozen_string_literal: true

require "test_helper"
require_relative "fake_cluster"

class RolloutTest < Minitest::Test
  SEED = 20_261
  ACCIDENTS = [
    *%i[restart grow shrink].map { |order| ->(cluster, _) { cluster.supervisor.public_send(order) } },
    ->(cluster, random) { cluster.wanted(:booting).sample(random:)&.phase = :serving },
    ->(cluster, random) { cluster.wanted(:booting).sample(random:)&.finish(1) },
    ->(cluster, random) { cluster.wanted(:serving).sample(random:)&.die },
    ->(cluster, random) { cluster.leaving.sample(random:)&.finish },
    ->(cluster, _) { cluster.now += 0.5 }
  ].freeze

  def setup
    @cluster = FakeCluster.new(workers: 2).settle
    @old = @cluster.children.dup
    @cluster.supervisor.restart
    @cluster.step
  end

  def test_a_worker_serves_until_its_successor_does
    assert_equal [[], []], @old.map(&:signals)
    assert_equal [0], @cluster.wanted(:booting).map(&:index)
    @cluster.children.last.phase = :serving
    @cluster.step

    assert_equal [[:retire], []], @old.map(&:signals)
    assert_equal %i[booted restarted], @cluster.settle.milestones
    assert_empty @cluster.closed_indexes
  end

  def test_a_broken_release_leaves_the_old_workers_and_a_good_one_then_goes_in
    @cluster.children.last.finish(1)
    @cluster.pass(120)

    assert_equal [@old, 3], [@cluster.wanted(:serving), @cluster.children.size]
    @cluster.supervisor.restart

    assert_empty @cluster.settle.wanted(:serving) & @old
    assert_equal %i[booted restart_failed restarted], @cluster.milestones
  end

  def test_a_second_restart_starts_over
    first_successor = @cluster.children.last
    @cluster.supervisor.restart

    assert_empty @cluster.settle.wanted(:serving) & [*@old, first_successor]
    assert_equal %i[booted restarted], @cluster.milestones
  end

  def test_a_stop_ends_old_and_new_alike
    @cluster.supervisor.stop

    assert_equal [[:retire]] * 3, @cluster.settle.children.map(&:signals)
    assert_equal :stopped, @cluster.supervisor.state
  end

  def test_an_old_worker_that_dies_is_replaced_without_waiting_for_its_turn
    @old.last.die
    @cluster.step

    assert_equal [0, 1], @cluster.wanted(:booting).map(&:index)
    assert_equal %i[booted restarted], @cluster.settle.milestones
  end

  def test_inherited_workers_beyond_the_new_count_leave_only_once_the_new_ones_serve
    cluster = FakeCluster.new(workers: 1)
    inherited = Array.new(3) { |index| FakeCluster::Child.new(index, index + 1, :serving) }
    cluster.indexes.push(0, 1, 2)
    cluster.supervisor.adopt(inherited)
    cluster.supervisor.restart
    cluster.step

    assert_empty inherited.flat_map(&:signals)
    assert_equal [1, 2], cluster.settle.closed_indexes
    assert_equal [[:retire]] * 3, inherited.map(&:signals)
  end

  def test_any_run_of_accidents_ends_with_one_worker_for_each_index
    random = Random.new(SEED)
    120.times do |round|
      cluster = FakeCluster.new(workers: random.rand(1..4), worker_backoff_limit: 1).settle
      40.times { suffer(cluster, ACCIDENTS.sample(random:), random) }
      cluster.pass(1)

      assert_whole cluster.settle, "round #{round}"
    end
  end

  private

  def suffer(cluster, accident, random)
    accident.call(cluster, random)
    serving = cluster.wanted(:serving).any?
    cluster.step

    refute_empty cluster.wanted(:serving), "the master retired its last serving worker" if serving
  end

  def assert_whole(cluster, message)
    assert_equal cluster.indexes.sort, cluster.wanted(:serving).map(&:index).sort, message
    assert_equal cluster.children.select(&:ended?), cluster.reaped.sort_by(&:pid), message
    assert_predicate cluster.supervisor, :settled?, message
  end
end
