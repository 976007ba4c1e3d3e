# frozen_string_literal: true

require "test_helper"
require_relative "fault_helpers"

# Standard output and error take nothing, from before the boot.
class OutputStreamsTest < ServerTest
  include FaultHelpers

  parallelize_me!

  def test_closed_streams_stop_nothing = assert_carries_on(:close)

  def test_a_full_disk_stops_nothing = File.open("/dev/full", "w") { |full| assert_carries_on(full) }

  def test_a_pipe_whose_reader_has_gone_stops_nothing = broken_pipe { |pipe| assert_carries_on(pipe) }

  def test_a_pipe_that_nobody_reads_stops_nothing = full_pipe { |pipe| assert_carries_on(pipe) }

  # Ruby flushes its buffer before each fork, and at exit.
  def test_no_entry_stays_in_the_buffer_of_a_broken_pipe
    broken_pipe { |pipe| assert_carries_on(pipe, sync_output: false) }
  end

  def test_no_entry_stays_in_the_buffer_of_a_blocked_pipe
    full_pipe { |pipe| assert_carries_on(pipe, sync_output: false) }
  end

  private

  def broken_pipe = IO.pipe { |reader, writer| yield writer.tap { reader.close } }

  def full_pipe
    IO.pipe do |_reader, writer|
      nil until writer.write_nonblock("x" * 4096, exception: false) == :wait_writable
      yield writer
    end
  end

  # Each step writes to the log: a boot, a request, an error, a refusal, a replacement and a stop.
  def assert_carries_on(stream, **settings)
    launch(workers: 1, preload_app!: false, access_log: "stdout", **settings, binds: [address], out: stream,
           err: stream)
    first = answering_pid

    assert_equal [500, 400], [connect.get("/failure"), connect.write("?").read_response].map(&:status)
    Process.kill("KILL", first)
    await_end(first)

    refute_equal first, answering_pid
    assert_predicate stop, :success?
  end

  def address = "unix://#{gate.path}.server"

  # No banner tells when it listens.
  def connect
    server.await("the listener", timeout: 60) do
      super(server, address)
    rescue Errno::ENOENT, Errno::ECONNREFUSED
      flunk "The server has exited" unless server.running?
    end
  end
end
