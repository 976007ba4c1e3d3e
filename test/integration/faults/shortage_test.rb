# frozen_string_literal: true

require "test_helper"
require_relative "fault_helpers"

# A server that runs out of descriptors or memory. test/c/allocation_test.c fails each of the core's allocations.
class ShortageTest < ServerTest
  include FaultHelpers

  parallelize_me!

  def test_without_descriptors_bodies_use_memory_and_only_a_file_response_fails
    client, crowd = exhaust_descriptors

    assert_answer 200, fingerprint(payload(2 * MIB)), client.post("/fingerprint", payload(2 * MIB))
    assert_payload 2 * MIB, client.get(route("/whole", size: 2 * MIB)).body
    assert_equal 500, client.get(route("/file", path: __FILE__)).status
    server.await_log("Errno::EMFILE")
    crowd.each(&:close)

    assert_serving
  end

  def test_a_server_without_descriptors_finishes_its_request_and_stops
    client, = exhaust_descriptors
    client.write("GET / HTTP/1.1\r\nHost: a\r\n\r\nGET / HTTP/1.1\r\n").read_response
    server.signal("INT")
    server.await_log("Stopping")

    assert_answer 200, "hello", client.write("Host: a\r\n\r\n").read_response
    assert_predicate server.await_exit, :success?
  end

  def test_an_allocation_that_fails_in_the_app_costs_one_request
    confine

    assert_equal 500, connect.get(route("/allocate", size: 1024 * MIB)).status
    server.await_log("NoMemoryError")

    assert_serving
  end

  def test_an_upload_that_gets_no_memory_goes_to_disk
    confine

    assert_match(/\A#{160 * MIB} /o, upload(160).read_response.body)
  end

  def test_an_upload_that_gets_neither_memory_nor_disk_is_refused
    confine spool_dir: "missing"

    assert_equal 503, upload(160).read_response.status
    assert_serving
  end

  private

  # Returns a client that the server has accepted, and those that took the rest.
  def exhaust_descriptors
    serve rlimit_nofile: 64, linger_timeout: 0.1, idle_shutdown_grace: 0
    client = connect.tap { |accepted| accepted.post("/fingerprint", "") }
    crowd = Array.new(64) { connect }
    server.await_log("Too many open files")
    [client, crowd]
  end

  def confine(**more)
    serve(threads: 1, spool_threshold: "1GiB", spool_memory_limit: "1GiB", **more)

    assert_answer 200, "confined", connect.get(route("/confine", room: 32 * MIB))
  end

  def upload(mebibytes)
    piece = "a" * MIB
    connect.send_request("POST", "/fingerprint", headers: { "Content-Length" => mebibytes * MIB })
           .tap { |client| mebibytes.times { client.write(piece) } }
  end
end
