# frozen_string_literal: true

require "test_helper"
require "support/http_helpers"

# TERM and INT finish what the server has received.
class DrainTest < ServerTest
  include HttpHelpers

  %w[TERM INT].each do |signal|
    define_method(:"test_#{signal.downcase}_finishes_running_and_queued_requests") do
      serve threads: 1
      clients = [hold_thread, connect.send_request("GET", "/")]
      begin_drain(signal)
      gate.open

      assert_equal([%w[opened close], %w[hello close]], clients.map { |client| last_response(client) })
      assert_clean_exit
    end
  end

  def test_a_request_that_has_begun_to_arrive_may_finish
    serve
    client = connect.write("#{post_head("/echo", "Content-Length" => 4)}ab")
    begin_drain

    assert_equal %w[abcd close], last_response(client.write("cd"))
    assert_clean_exit
  end

  def test_connections_that_wait_to_be_accepted_are_served
    serve
    server.signal("STOP")
    clients = Array.new(100) { connect.send_request("GET", "/") }
    server.signal("TERM")
    server.signal("CONT")

    assert_equal(["hello"] * 100, clients.map { |client| client.read_response.body })
    clients.each(&:close)

    assert_clean_exit
  end

  def test_buffered_output_is_delivered
    serve
    client = slow_reader.send_request("GET", route("/whole", size: LARGE))
    head = client.read_head
    begin_drain

    assert_payload LARGE, client.read_body(head)
    assert_closed client
    client.close

    assert_clean_exit
  end

  def test_an_idle_connection_may_send_one_more_request_within_the_grace
    serve idle_shutdown_grace: 60
    client = connect.tap { |idle| idle.get("/") }
    begin_drain

    assert_equal %w[hello close], last_response(client.send_request("GET", "/"))
    assert_clean_exit
  end

  def test_idle_connections_are_closed_after_the_grace
    serve idle_shutdown_grace: 0.1
    clients = [connect, connect.tap { |idle| idle.get("/") }]
    begin_drain

    clients.each { |client| assert_closed client }
    assert_clean_exit
  end

  def test_every_kind_of_stream_outlasts_the_websockets
    serve
    streams = %w[text/event-stream text/csv].map { |type| open_stream("content-type": type) }
    hijacked = open_hijacked
    websocket = open_hijacked("Upgrade" => "websocket")
    begin_drain

    assert_closed websocket
    [*streams, hijacked].each { |client| assert client.silent_for?(0.1) }
    4.times { gate.open }

    assert_equal([["last", nil]] * 2, streams.map { |client| [client.read_chunk, client.read_chunk] })
    assert_equal "last", hijacked.read_to_end
    streams.each(&:close)

    assert_clean_exit
  end

  def test_a_response_that_is_cut_off_is_logged_and_never_looks_complete
    serve worker_shutdown_timeout: 0.3
    events = open_stream("content-type": "text/event-stream")
    unframed = [open_unframed, open_unframed("content-disposition": "attachment"), open_hijacked]
    begin_drain

    assert_empty events.read_to_end
    unframed.each { |client| assert_raises(Errno::ECONNRESET) { client.read_to_end } }
    server.await_exit

    assert_equal({ "GET /stream" => 3, "GET /hijack" => 1 }, server.log.scan(/Cut off (.*)/).flatten.tally)
  end

  { "INT" => nil, "TERM" => "development" }.each do |signal, environment|
    define_method(:"test_#{signal.downcase}_waits_for_no_stream_in_development") do
      serve(environment:)
      events = open_stream("content-type": "text/event-stream")
      open_hijacked("Upgrade" => "websocket")
      begin_drain(signal)

      assert_empty events.read_to_end
      assert_clean_exit
      assert_includes server.log, "Cut off GET /stream"
    end
  end

  def test_a_drain_ends_by_worker_shutdown_timeout
    serve worker_shutdown_timeout: 0.3
    client = hold_thread
    begin_drain
    server.await_exit

    refute_match(/ 200 /, client.read_to_end(allow_reset: true))
  end

  private

  def settings = super.merge(raise_exception_on_sigterm: false)

  def begin_drain(signal = "TERM")
    await_io_thread
    server.signal(signal)
    server.await("the listener to close") { refuses_connections? }
  end

  def refuses_connections?
    server.connect.close
    false
  rescue Errno::ECONNREFUSED, Errno::ECONNRESET
    true
  end

  def open_stream(**headers)
    connect.send_request("GET", route("/stream", gated: true, **headers)).tap(&:read_head).tap(&:read_chunk)
  end

  def open_unframed(**headers)
    connect.send_request("GET", route("/stream", gated: true, **headers), version: "1.0").tap { _1.read_until("first") }
  end

  def open_hijacked(headers = {})
    connect.send_request("GET", route("/hijack", gated: true), headers:).tap { |client| client.read_until("first") }
  end

  def last_response(client)
    response = client.read_response

    assert_closed client
    client.close
    [response.body, response["connection"]]
  end

  def assert_clean_exit = assert_predicate(server.await_exit, :success?, server.report)
end
