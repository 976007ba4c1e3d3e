# frozen_string_literal: true

require "pty"
require "test_helper"
require_relative "rails_helpers"

# A `debugger` in a request, at a terminal, held for longer than every limit that the config file sets.
class DebuggerTest < ServerTest
  include GeneratedRailsHelpers

  parallelize_me!

  LIMITS = <<~RUBY
    request_timeout 0.3, grace: 0
    queue_timeout 0.3
    stuck_after 0.3
    worker_check_interval 0.2
    worker_timeout 1
  RUBY

  def teardown = [@keyboard, @terminal].compact.each(&:close)

  def test_a_prompt_in_rails_7_1_in_one_process = assert_prompt_holds(GeneratedRails::V7_1, workers: 0)

  def test_a_prompt_in_rails_8_in_a_worker = assert_prompt_holds(GeneratedRails::V8, workers: 2)

  private

  def assert_prompt_holds(rails, workers:)
    server = serve_at_terminal(rails, workers)
    paused = connect(server).send_request("GET", "/pause")
    server.await_log("ProbesController#pause", timeout: 60)
    waiting = connect(server).send_request("GET", "/greeting")

    assert_operator paused, :silent_for?, 2.5, server.report
    @keyboard.write("answer = answer.upcase\ncontinue\n")

    assert_equal ["UNCHANGED", "first draft"], [paused.read_response.body, waiting.read_response.body]
    assert_includes server.log, "config/oncilla.rb:1: `request_timeout` is off, so that a debugger can hold a request"
    refute_match(/^Error/, server.log)
    assert_stops
  end

  def serve_at_terminal(rails, workers)
    generate(rails)
    File.write(path("config/oncilla.rb"), LIMITS)
    @keyboard, @terminal = PTY.open
    env = { "WEB_CONCURRENCY" => workers.to_s, "RUBY_DEBUG_HISTORY_FILE" => path("history") }
    start_script("bin/rails", "server", "-p", "0", "-b", "127.0.0.1", in: @terminal, env:)
  end
end
