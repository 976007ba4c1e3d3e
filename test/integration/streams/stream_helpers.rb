# frozen_string_literal: true

require_relative "../../support/metrics_reading"

# For tests of responses that last, on a server of two threads.
module StreamHelpers
  include MetricsReading

  private

  def server = @server || serve

  def fixture = "../integration/streams/stream_app.rb"

  def settings = { threads: 2, metrics: ServerProcess::LOOPBACK }

  def submit(path, **params) = connect.send_request("GET", route(path, gated: true, **params))

  # A client that has its head and first piece.
  def open_stream(path = "/events", **params) = submit(path, **params).tap(&:read_head).tap(&:read_chunk)

  def rest(client) = Enumerator.produce { client.read_chunk }.take_while(&:itself).join

  def release(count) = count.times { gate.open }

  def app_threads = probe.thread_names.grep(/oncilla app/).size

  def sockets = probe.descriptors.grep(/\Asocket:/).size

  def assert_page_waits
    connect.send_request("GET", "/").tap { |page| assert page.silent_for?(0.3), "The page was served" }
  end
end
