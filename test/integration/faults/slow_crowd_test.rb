# frozen_string_literal: true

require "test_helper"
require_relative "fault_helpers"

# Hundreds of slow clients from slowhttptest, against one app thread.
class SlowCrowdTest < ServerTest
  include FaultHelpers

  parallelize_me!

  CROWD = 300

  def test_slow_heads_hold_up_nobody_and_are_timed_out
    serve threads: 1, first_data_timeout: 5
    among_slow_clients("-H", "/") do
      assert_serving
      server.await_log(/with 408: .*first_data_timeout/)
    end
  end

  def test_slow_bodies_hold_up_nobody
    serve threads: 1

    among_slow_clients("-B", "/echo", "-s", "100000") { assert_answer 200, "quick", connect.post("/echo", "quick") }
  end

  def test_slow_readers_hold_up_nobody_and_what_exceeds_the_cap_goes_to_disk
    serve threads: 1, spool_memory_limit: 4 * MIB
    among_slow_clients("-X", "/bulk?size=#{256 * KIB}", *%w[-w 512 -y 1024 -z 32 -k 3]) do
      server.await("all but 4 MiB to be on disk") { spool_files.size >= CROWD - 16 }

      assert_serving
    end
  end

  private

  def among_slow_clients(mode, target, *flags)
    before = probe.descriptors.size
    tool = spawn("slowhttptest", mode, "-u", server.url(target), *%W[-c #{CROWD} -r 1000 -i 1 -n 1 -l 60], *flags,
                 in: File::NULL, out: File::NULL)
    begin
      server.await("#{CROWD} connections") { probe.descriptors.grep(/socket/).size >= CROWD }
      yield
    ensure
      Process.kill("KILL", tool)
      Process.wait(tool)
    end
    @clients.each(&:close)
    await_descriptors(before)
  end
end
