# frozen_string_literal: true

require "test_helper"
require "support/http_helpers"

# The server's descriptors: when they run out, and when the app forks.
class DescriptorTest < ServerTest
  include HttpHelpers

  def test_accepting_pauses_without_spinning_and_resumes
    serve rlimit_nofile: 64
    accepted = connect.tap { |client| client.get("/") }
    crowd = Array.new(80) { connect }
    server.await_log(/descriptor|open files/i)
    late = connect.send_request("GET", "/")
    before = probe.cpu_seconds

    assert late.silent_for?(0.6)
    assert_operator probe.cpu_seconds - before, :<, 0.15
    assert_answer 200, "hello", accepted.get("/")
    crowd.each(&:close)

    assert_answer 200, "hello", late.read_response
  end

  def test_waiting_clients_of_every_kind_cause_no_spinning
    serve threads: 1, half_close_grace: 60
    slow_reader.send_request("GET", route("/whole", size: LARGE)).close_write.read_head
    running = hold_thread.send_request("GET", "/").close_write
    connect.send_request("GET", "/").close_write
    connect.send_request("GET", "/").reset
    await_io_thread
    before = probe.cpu_seconds

    assert running.silent_for?(0.6)
    assert_operator probe.cpu_seconds - before, :<, 0.15
  end

  def test_no_way_of_leaving_leaks_a_descriptor
    serve spool_threshold: KIB
    before = probe.descriptors.size
    requests = ["", "?", "GET /", post_head("/", "Content-Length" => MIB) + ("a" * 8 * KIB),
                *["/", route("/endless"), route("/file", path: __FILE__)].map { RawClient.request("GET", _1) }]
    requests.product(%i[close reset] * 5) { |request, way| connect.write(request).public_send(way) }

    assert_answer 200, "bye", connect.send_request("GET", "/farewell").close_write.read_response
    server.await("#{before} descriptors") { probe.descriptors.size <= before }
  end

  def test_a_connection_closes_although_a_forked_child_has_a_copy
    idle = connect.tap { |client| client.get("/") }
    forking = connect

    assert_answer 200, "forked", forking.get(route("/fork_and_leave", gated: true), version: "1.0")
    assert_closed forking
    assert_closed idle.close_write
    assert_serving
    gate.open
  end

  def test_a_forked_child_can_exit_without_harm_to_the_server
    idle = connect.tap { |client| client.get("/") }

    assert_answer 200, "0", connect.get("/fork_and_wait")
    assert_answer 200, "hello", idle.get("/")
    assert_serving
  end

  def test_a_spawned_program_inherits_none_of_the_servers_descriptors
    skip "this test needs /proc" unless ExpectedSkips::LINUX
    listing = connect.post("/child_descriptors", payload(4 * MIB)).body

    assert_match(/pipe:/, listing)
    refute_match(/socket:|anon_inode|spool/, listing)
  end
end
