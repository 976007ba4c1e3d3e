# frozen_string_literal: true

require "test_helper"
require_relative "../deploy/haproxy"
require_relative "overload_helpers"

# A real balancer, with the health checks of examples/deploy/haproxy.cfg.
class HaproxyTest < ServerTest
  include OverloadHelpers

  parallelize_me!
  also_in_a_cluster

  def test_a_saturated_server_stays_in_rotation_until_it_is_stuck
    serve(stuck_after: 6)
    start_haproxy
    clients = Array.new(THREADS + 4) { through_haproxy.send_request("GET", route("/held", gated: true)) }
    gate.await(THREADS)

    assert_metrics "queue_length" => 4
    await_checks(3)

    refute_match(/failed|DOWN/, @haproxy.log)
    @haproxy.await_log(/code: 503.*\n.*Server \S+ is DOWN/)
    clients.each { gate.open }

    assert_equal [200], statuses(clients).uniq
    @haproxy.await_log(/Server \S+ is UP/)
  end

  private

  def start_haproxy
    balancer = ExampleHaproxy.new(%w[127.0.0.1], port: server.port, metrics_port: URI(metrics_url).port) do |options|
      @haproxy = spawn_server(**options)
    end
    @front = balancer.url
  end

  def await_checks(more)
    passed = -> { metrics.fetch('requests_total{status="2xx"}') }
    goal = passed.call + more
    server.await("#{more} more checks") { passed.call >= goal }
  end

  def through_haproxy = connect(@haproxy, @front)
end
