# frozen_string_literal: true

require "time"

require "test_helper"
require_relative "fault_helpers"

# The wall clock jumps under a running cluster, by way of libfaketime.
class WallClockTest < ServerTest
  include FaultHelpers

  DAY = 86_400

  def test_a_jump_changes_dates_and_no_deadline
    serve_with_own_clock
    idle = connect.tap { |client| client.get("/") }
    unfinished = connect.write("GET / HTTP/1.1\r\n")
    running = hold_request
    jump(400, new_worker: 2)
    jump(-400, new_worker: 3)
    gate.open

    assert_answer 200, "opened", running.read_response
    assert_answer 200, "hello", unfinished.write("Host: a\r\n\r\n").read_response
    assert_answer 200, "hello", idle.get("/")
    assert_empty server.stderr.lines.grep_v(/with 408/)
    assert_predicate stop, :success?
  end

  private

  def clock_file = "#{gate.path}.clock"

  def shift_clock(days)
    File.write("#{clock_file}.new", format("%+dd\n", days))
    File.rename("#{clock_file}.new", clock_file)
  end

  def serve_with_own_clock
    Sanitizers.skip(self, "a process that preloads libfaketime as well hangs as it starts")
    library = Dir["/usr/lib/*/faketime/libfaketimeMT.so.1"].first or flunk "Install libfaketime: bin/setup test"
    shift_clock(0)
    env = { "LD_PRELOAD" => library, "FAKETIME_TIMESTAMP_FILE" => clock_file, "FAKETIME_NO_CACHE" => "1",
            "FAKETIME_DONT_FAKE_MONOTONIC" => "1", "FAKETIME_FORCE_MONOTONIC_FIX" => "0", "NO_FAKE_STAT" => "1" }
    serve(workers: 2, request_timeout: 600, queue_timeout: 600, body_timeout: 0.3, env:)
  end

  # A deadline from before the jump still comes, and the master has looked at its workers since.
  def jump(days, new_worker:)
    silent = connect.send_request("POST", "/", headers: { "Content-Length" => 1, "Expect" => "100-continue" })
    silent.read_head
    shift_clock(days)

    assert_equal 408, silent.read_response.status
    assert_in_delta Time.now + (days * DAY), Time.httpdate(connect.get("/")["date"]), 600
    server.signal("TTIN")
    worker(new_worker)
  end
end
