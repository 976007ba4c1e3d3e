# frozen_string_literal: true

require_relative "../../support/metrics_reading"

# For tests of a server that has more work than it can do. Each has a server to itself, with a metrics listener.
module OverloadHelpers
  include MetricsReading

  THREADS = 2

  # Runs the class's tests again behind a master. One worker is as easy to fill as a single process.
  def self.included(test)
    def test.also_in_a_cluster = const_set(:InCluster, Class.new(self) { private define_method(:workers) { 1 } })
  end

  private

  def fixture = "../integration/overload/overload_app.rb"

  def workers = 0

  def settings = { workers:, silence_single_worker_warning: true, threads: THREADS, metrics: ServerProcess::LOOPBACK }

  def server = @server || serve

  def await_serving
    super
    server.await("readiness") { check("/readyz").status == 200 }
  end

  def get(target) = once(server.url, "GET", target)

  def submit(path, **params) = connect.send_request("GET", route(path, **params))

  # Clients whose requests run until the gate opens.
  def fill_threads(count = THREADS) = (1..count).map { |held| submit("/held", gated: true).tap { gate.await(held) } }

  # Clients whose requests wait, in a queue that was empty.
  def fill_queue(count, path = "/held", **params)
    Array.new(count) { submit(path, **params) }.tap { assert_metrics("queue_length" => count) }
  end

  def statuses(clients) = clients.map { |client| client.read_response.status }

  # Keeps so many clients asking while the block runs. Returns a tally of the statuses that they got.
  def amid(target, clients:)
    done = false
    threads = Array.new(clients) { connect }.map do |client|
      Thread.new { [].tap { |seen| seen << client.get(target).status until done } }
    end
    begin
      yield
    ensure
      done = true
    end
    threads.flat_map(&:value).tally
  end
end
