# frozen_string_literal: true

require "test_helper"
require_relative "../restart/restart_helpers"
require_relative "haproxy"

# Three replicas behind the HAProxy of examples/deploy.
class FleetTest < ServerTest
  include RestartHelpers

  parallelize_me!

  # As on three machines, the replicas have an address each and the same ports.
  HOSTS = %w[127.0.9.1 127.0.9.2 127.0.9.3].freeze
  # The example's 5 s would only make the test longer.
  SHUTDOWN_DELAY = 3

  # Kept-alive and new connections with a GET before each POST. It notes which replicas answer.
  class MixedTraffic < Traffic
    attr_reader :answerers

    def initialize(...)
      @answerers = Queue.new
      super
    end

    private

    def exchange(client, token)
      response = client.get("/")
      raise Minitest::Assertion, "a GET got #{response.status}\n#{@server.report}" unless response.status == 200

      answerers << [response["replica"], response["release"]]
      super
    end
  end

  def test_a_rolling_deploy_fails_no_request_and_needs_no_retry
    start_fleet
    @traffic = MixedTraffic.new(@haproxy.process, @haproxy.url)

    assert_answered_by_all "one"
    HOSTS.each_with_index { |host, index| replace(host, "app#{index + 1}") }

    assert_answered_by_all "two"
    @traffic.await("two")
    @traffic.finish

    # Retries, redispatches, failed connections, failed responses and server errors.
    assert_equal %w[0 0 0 0 0], @haproxy.figures("BACKEND").fetch_values(*%w[wretr wredis econ eresp hrsp_5xx])
    assert_operator @haproxy.figures("BACKEND").fetch("reuse").to_i, :>, 0
    assert_equal "HTTP_X_FORWARDED_FOR=127.0.0.1 HTTP_X_FORWARDED_PROTO=http",
                 connect(@haproxy.process, @haproxy.url).get("/", headers: DeployExample::FORGED)["forwarded"]
  end

  private

  def start_fleet
    @ports = { port: 0, metrics_port: 0 }
    first = spawn_replica(HOSTS.first, "one").await_ready
    @ports = { port: first.port, metrics_port: URI(first.await_log(/Metrics on (\S+)/)[1]).port }
    others = HOSTS.drop(1).map { |host| spawn_replica(host, "one") }.each(&:await_ready)
    @replicas = HOSTS.zip([first, *others]).to_h
    @haproxy = ExampleHaproxy.new(HOSTS, **@ports) { |options| spawn_server(**options) }
  end

  # One replica has no master, since the two modes stop in different ways.
  def spawn_replica(host, release)
    config = <<~RUBY
      workers #{host == HOSTS.last ? 0 : 2}
      metrics "tcp://#{host}:#{@ports[:metrics_port]}"
      shutdown_delay #{SHUTDOWN_DELAY}
    RUBY
    spawn_server(rackup: <<~RUBY, config:, binds: ["tcp://#{host}:#{@ports[:port]}"])
      run(lambda do |env|
        sleep 0.01 # So that requests are under way at any moment.
        headers = { "replica" => "#{host}", "release" => "#{release}", "forwarded" => #{DeployExample::FORWARDED} }
        [200, headers, [env["rack.input"]&.read.to_s]]
      end)
    RUBY
  end

  # Like an orchestrator, it tells the balancer nothing.
  def replace(host, name)
    old = @replicas.fetch(host)
    old.signal("TERM")

    assert_equal Signal.list.fetch("TERM"), old.await_exit.termsig
    refute_match(/Warning|Error/, old.log)
    @haproxy.process.await_log("Server shop/#{name} is DOWN")
    @replicas[host] = spawn_replica(host, "two").await_ready
    @haproxy.process.await("#{name} to be back") { @haproxy.figures(name).fetch("status") == "UP" }
  end

  def assert_answered_by_all(release)
    missing = HOSTS.map { |host| [host, release] }
    Deadline.new.poll do
      missing.delete(@traffic.answerers.pop) until @traffic.answerers.empty?
      missing.empty?
    end
    @traffic.finish if missing.any? # A client's error says more.

    assert_empty missing
  end
end
