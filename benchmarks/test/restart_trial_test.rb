# frozen_string_literal: true

require_relative "../support/bench"
require "minitest/autorun"
require_relative "../../test/support/expected_skips"

# Plants each fault that the restart benchmark looks for, and expects it, and it alone, to be counted.
class RestartTrialTest < Minitest::Test
  def test_a_sound_server_has_no_findings
    assert_empty findings
  end

  def test_counts_a_connection_closed_without_a_response
    assert_equal [:failed], findings(fault: "drop").keys
  end

  def test_counts_a_body_cut_short
    assert_equal [:failed], findings(fault: "cut").keys
  end

  def test_counts_a_post_run_twice
    assert_equal [:repeated], findings(fault: "repeat").keys
  end

  def test_counts_a_post_answered_but_not_run
    assert_equal [:lost], findings(fault: "lose").keys
  end

  def test_counts_descriptors_that_the_master_gains
    assert_equal [:descriptors], findings(config: "after_worker_fork { ($pipes ||= []) << IO.pipe }").keys
  end

  def test_counts_orphans_that_left_the_process_group
    # Two first workers and their two successors each leave one.
    assert_equal({ processes: 4 }, findings(config: 'before_worker_boot { system("setsid --fork sleep 60") }'))
  end

  private

  def findings(fault: "none", config: "")
    results = nil
    Dir.mktmpdir("oncilla-bench") do |dir|
      setup = { rackup: Bench.app("faulty"), workers: 2, config: "preload_app! false\n#{config}",
                env: { "FAULT" => fault, "LEDGER" => File.join(dir, "ledger") } }
      capture_io do
        results = Bench::Server.run("oncilla", **setup) do |server|
          Bench::RestartTrial.new(server, restarts: 1, connections: 4, pause: 1, settle: 2).run
        end
      end
    end
    results.except(:requests, :slowest).select { |_, count| count.positive? }
  end
end
