# frozen_string_literal: true

# For tests of the server's side of a socket. Each class runs on epoll, and as its `OnPoll` on poll.
module HttpHelpers
  # More than the kernel will buffer for a client that does not read.
  LARGE = 24 * ServerTest::MIB

  def self.included(test)
    test.parallelize_me!
    test.const_set(:OnPoll, Class.new(test) { private define_method(:poller) { :poll } })
  end

  private

  def fixture = "http_app"

  def poller = ExpectedSkips::LINUX ? :epoll : :poll

  # Tests that share a server can together be refused faster than it would log by default.
  def settings = { poller:, spool_dir: "spool", refusal_log_limit: 1000 }

  def slow_reader = connect(receive_buffer: 16 * ServerTest::KIB)

  # Occupies an app thread until the gate opens.
  def hold_thread = connect.send_request("GET", route("/gate", gated: true)).tap { gate.await }

  # Returns once the I/O thread has seen all that was sent before. It answers a bad request by itself, but may
  # do so first among the events of one turn, so this takes two turns.
  def await_io_thread = 2.times { connect.write("?").tap(&:read_to_end).close }

  def chunk(data) = "#{data.bytesize.to_s(16)}\r\n".b << data << "\r\n"

  def post_head(target, headers) = RawClient.request("POST", target, headers:)

  def chunked_head(target) = post_head(target, "Transfer-Encoding" => "chunked")

  # The server answers by itself, names the cause to the client and in the log, and closes cleanly.
  def assert_refused(client, status, cause)
    response = client.read_response

    assert_equal [status, "close"], [response.status, response["connection"]]
    assert_match %r{\Atext/plain}, response["content-type"]
    assert_includes response.body, cause
    assert_closed client
    server.await_log(cause)
  end
end
