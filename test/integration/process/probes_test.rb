# frozen_string_literal: true

require "rack/version"
require "test_helper"
require_relative "process_helpers"

class ProbesTest < ServerTest
  include ProcessHelpers

  parallelize_me!

  MODES.each_key do |mode|
    define_method("test_#{mode}_answers_from_before_the_app_loads_until_the_last_request_is_done") do
      @server = spawn_server(rackup: release("one", wait_at_gate),
                             config: "#{MODES.fetch(mode)}\n#{PROBES}")

      let_the_app_load(mode) { assert_equal [200, 503], statuses }

      assert_equal [[200, 200], "unix://#{server.path("probes.sock")}"], [statuses, server.log[/Metrics on (.*)/, 1]]
      client = hold_request
      expecting("Stopping") { server.signal("TERM") }

      assert_equal [200, 503], statuses
      gate.open

      assert_equal 200, client.read_response.status
      client.close
      server.await_exit

      refute_path_exists server.path("probes.sock")
    end

    define_method("test_#{mode}_keeps_its_socket_and_counters_through_restarts") do
      start(mode, config: METRICS)
      3.times { get }
      server.await("the count") { metric('requests_total\S*2xx') == 3 }
      probing { %w[USR2 USR1].each { |signal| restart(signal) } }

      assert_equal 3, metric('requests_total\S*2xx')
      assert_equal 1, server.log.scan(/Metrics on \S+/).uniq.size
    end
  end

  def test_a_restart_follows_the_setting
    start(:preloaded, config: METRICS)
    former = metrics_url
    configure(:preloaded, PROBES)
    restart

    assert_equal ["unix", [200, 200]], [URI(metrics_url).scheme, statuses]
    assert_raises(Errno::ECONNREFUSED) { check("/livez", former) }
    configure(:preloaded)
    restart

    refute_path_exists server.path("probes.sock")
  end

  def test_an_address_in_use_fails_the_trial
    start(:single, config: METRICS)
    TCPServer.open("127.0.0.1", 0) do |taken|
      configure(:single, %(metrics "tcp://127.0.0.1:#{taken.addr[1]}"))
      fail_to_restart
    end

    assert_includes server.log, "or choose another with `metrics`."
    assert_equal [200, 200], statuses
  end

  def test_a_config_that_fails_after_its_trial_keeps_the_probes
    start(:preloaded, config: METRICS)
    configure(:preloaded, METRICS, after_trial("raise 'broken'"))
    fail_to_restart

    assert_equal [200, 200], statuses
  end

  def test_neither_a_worker_nor_a_fork_of_the_app_holds_the_socket
    start(:preloaded, config: %(metrics "unix://\#{Dir.pwd}/probes.sock"),
                      rackup: release("one", "fork { #{wait_at_gate} }"))
    gate.await
    socket = "socket:[#{procfs("net/unix")[/ 00010000 \S+ \S+ +(\d+) #{server.dir}.probes.sock$/, 1]}]"
    holders = [server.pid, *await_children(3)].select { |pid| ProcessProbe.new(pid).descriptors.include?(socket) }

    assert_equal [server.pid], holders
  end

  def test_rackup_keeps_the_socket_through_a_restart
    program = Rack.release < "3" ? 'require "rack"; Rack::Server' : 'require "rackup"; Rackup::Server'
    start(:single, config: METRICS, files: { "rackup" => "#{program}.start" }, args: %w[-s oncilla -o 127.0.0.1 -p 0],
                   command: [RbConfig.ruby, "-I", File.join(PROJECT_ROOT, "lib"), "rackup"],
                   env: { "RUBYLIB" => [File.join(PROJECT_ROOT, "lib"), *Unbundled::LIBRARIES].join(":") })
    probing { restart }

    assert_equal [200, 200], statuses
  end

  private

  def let_the_app_load(mode)
    loads = mode == :unpreloaded ? 2 : 1
    gate.await(loads)
    yield
    loads.times { gate.open }
    server.await_ready
  end

  # Raises if any probe is refused, reset or failed while the block runs.
  def probing
    address = metrics_url
    done = false
    prober = Thread.new { Deadline.new(60).poll { assert_equal(200, check("/livez", address).status) && done } }
    yield
  ensure
    done = true
    prober&.join
  end
end
