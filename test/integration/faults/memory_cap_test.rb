# frozen_string_literal: true

require "test_helper"
require_relative "fault_helpers"

# Clients offer more than a cap allows. benchmarks/limits.rb measures the memory itself.
class MemoryCapTest < ServerTest
  include FaultHelpers

  parallelize_me!

  COOKIE = { "Cookie" => "a" * 100 * KIB }.freeze
  LARGE_HEAD = RawClient.request("GET", "/", headers: COOKIE).freeze

  def test_unfinished_large_heads_are_refused_past_the_cap_and_ordinary_ones_are_not
    serve head_memory_limit: MIB
    crowd = Array.new(40) { connect.write(LARGE_HEAD.chop) }
    await_refusals crowd, 30

    assert_answer 200, "hello", connect.get("/", headers: { "Cookie" => "a" * 7 * KIB })
    assert_room_returns crowd
  end

  def test_queued_large_heads_count_too
    serve head_memory_limit: MIB, threads: 1
    hold_request
    crowd = Array.new(40) { connect.write(LARGE_HEAD) }
    await_refusals crowd, 30
    gate.open

    assert_equal [200, 503], crowd.map { |client| client.read_response.status }.uniq.sort
    assert_room_returns crowd
  end

  def test_a_head_that_has_been_answered_no_longer_counts
    serve head_memory_limit: MIB

    40.times { assert_answer 200, "hello", connect.write("#{LARGE_HEAD}GET").read_response }
  end

  def test_a_client_that_pipelines_for_ever_and_never_reads_is_held_back_and_dropped
    serve threads: 1, write_timeout: 3
    flooder = slow_reader
    requests = RawClient.request("GET", route("/bulk", size: 64 * KIB)) * 1000

    assert_operator flood(flooder, requests), :<, 32 * MIB
    assert_serving
    assert_equal ["bulk"], notes
    assert_raises(Errno::ECONNRESET, Errno::EPIPE) { 1000.times { flooder.write(requests) } }
  end

  def test_without_a_disk_output_past_the_cap_keeps_its_thread
    serve threads: 2, spool_memory_limit: 512 * KIB, spool_dir: "missing"
    readers = Array.new(20) { slow_reader.send_request("GET", route("/bulk", size: 100 * KIB)) }
    await_note "bulk", count: 7

    assert connect.send_request("GET", "/").silent_for?(0.3)
    assert_operator notes.size, :<=, 9
    readers.map { |client| Thread.new { client.read_response } }.each { assert_equal 100 * KIB, _1.value.body.size }
  end

  def test_a_spooled_body_of_tiny_chunks_arrives_whole
    serve spool_threshold: KIB
    pieces = Array.new(20_000) { |index| (index % 999).zero? ? "b" * 5000 : index.to_s }
    chunks = [*pieces, ""].map { |piece| "#{piece.size.to_s(16)}\r\n#{piece}\r\n" }.join
    client = connect.send_request("POST", "/fingerprint", headers: { "Transfer-Encoding" => "chunked" })

    assert_answer 200, fingerprint(pieces.join), client.write(chunks).read_response
  end

  private

  def await_refusals(crowd, count)
    server.await("#{count} refusals") { crowd.count { |client| !client.silent_for?(0) } >= count }
    server.await_log(/with 503: .*head_memory_limit/)
  end

  def assert_room_returns(crowd)
    crowd.each(&:reset)
    server.await("room for a large head") { connect.write(LARGE_HEAD).read_response.status == 200 }
  end

  # Returns how many bytes were taken before the server stopped reading.
  def flood(client, requests)
    sent = 0
    while sent < 64 * MIB && client.socket.wait_writable(0.3)
      sent += client.socket.write_nonblock(requests.byteslice((sent % requests.bytesize)..))
    end
    sent
  end
end
