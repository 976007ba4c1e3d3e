# frozen_string_literal: true

require "test_helper"
require "support/app_bundle"
require "integration/control/control_helpers"

# Puma's own pumactl, as a deploy script that has not been changed runs it.
class PumactlTest < ServerTest
  include ControlHelpers

  parallelize_me!

  BUNDLE = AppBundle.new("puma" => "~> 8.0")
  PUMACTL = [*AppBundle::RUBY, "-e", 'load Gem.bin_path("puma", "pumactl")', "--"].freeze

  def test_it_finds_a_port_and_a_token_of_digits_in_the_state_file
    start(:single, args: %w[-S state.yml --control-url tcp://127.0.0.1:0 --control-token 007])

    assert_equal "Puma is started\n", pumactl("status")
    assert_equal 0, printed("stats").fetch("backlog")
    assert_kind_of Integer, printed("gc-stats").fetch("count")
    assert_includes printed("thread-backtraces").map { _1.fetch("name") }, "main"
    expecting(RESTARTED) { pumactl("restart") }

    assert_equal "Command stop sent success\n", pumactl("stop")
    assert_predicate server.await_exit, :success?
  end

  def test_it_finds_a_clusters_private_socket_through_the_config_file
    start(:unpreloaded, files: { "config/puma.rb" => CONTROL })
    deploy("two")
    expecting(RESTARTED) { pumactl("phased-restart", from: []) }

    assert_serves "two"
    assert_equal 1, printed("stats").fetch("phase")
    assert_includes assert_raises(RuntimeError) { pumactl("refork") }.message, "refork not available"
    pumactl("halt")

    assert_predicate server.await_exit, :success?
  end

  def test_it_sends_signals_when_there_is_no_control_app
    start(:unpreloaded, config: %(#{STATE}\npidfile "pid"))
    expecting(RESTARTED) { pumactl("phased-restart") }
    expecting("Workers: 3") { pumactl("worker-count-up", from: %w[-P pid]) }
    hold_request
    gate.await
    pumactl("halt")

    assert_predicate server.await_exit, :success?
    refute_path_exists state_path
  end

  private

  def pumactl(command, from: %w[-S state.yml]) = BUNDLE.run(*PUMACTL, *from, command, chdir: server.dir)

  def printed(command) = JSON.parse(pumactl(command).lines.last)
end
