# frozen_string_literal: true

require "test_helper"
require "support/pki"
require_relative "control_helpers"

class ActivationTest < ServerTest
  include ControlHelpers

  parallelize_me!

  # Does what systemd does, but with sockets that the test has bound, so that their ports are known to be free.
  PASS_SOCKETS = ["sh", "-c", 'LISTEN_PID=$$ exec "$@"', "sh", *ServerProcess::ONCILLA].freeze

  def setup
    @sockets = Dir.mktmpdir("activated", "/tmp")
    @open = []
  end

  def teardown = @open.each(&:close)

  MODES.each_key do |mode|
    define_method(:"test_#{mode}_keeps_systemds_socket_and_loses_no_request_through_both_restarts") do
      path = File.join(@sockets, "app.sock")
      start_on_demand(mode, path)
      inode = File.stat(path).ino
      under_traffic("unix://#{path}") { restart_both_ways }

      assert_equal ["unix://#{path}"], server.urls
      assert_stops
      assert_equal inode, File.stat(path).ino
    end
  end

  def test_a_shared_port_is_left_as_it_was_found_by_ttou_and_by_a_stop
    socket = Socket.new(:INET, :STREAM).tap { @open << _1 }
    socket.setsockopt(:SOCKET, :REUSEPORT, 1)
    socket.bind(Addrinfo.tcp("127.0.0.1", 0))
    socket.listen(16)
    activate([socket], "workers 2\nbind_to_activated_sockets :only\nafter_worker_shutdown { puts 'gone' }")
    server.signal("TTOU")
    server.await_log("gone")

    assert_serves "one"
    assert_stops
    Socket.tcp("127.0.0.1", port(socket), connect_timeout: 15).close

    refute_predicate socket.getsockopt(:TCP, :NODELAY), :bool
  end

  def test_a_socket_serves_the_bind_that_it_matches_and_the_others_are_closed
    used, spare = Array.new(2) { listener }
    activate([used, spare], %(bind "tcp://localhost:#{port(used)}"), 'warn "left: #{ENV.keys.grep(/LISTEN/)}"') # rubocop:disable Lint/InterpolationCheck
    restart

    assert_serves "one", "http://127.0.0.1:#{port(used)}"
    assert_equal ["http://127.0.0.1:#{port(used)}"], server.urls
    assert_equal 1, server.log.scan("socket tcp://127.0.0.1:#{port(spare)} matches no bind").size
    assert_equal ["left: []"], server.log.scan(/left: .*/).uniq
  end

  def test_bind_to_activated_sockets_adds_them_to_the_binds
    socket = listener
    activate([socket], %(bind "tcp://127.0.0.1:0"\nbind_to_activated_sockets)).await_ready(listeners: 2)
    restart

    assert_equal 2, server.urls.size
    assert_serves "one", "http://127.0.0.1:#{port(socket)}"
  end

  def test_a_client_waits_on_the_socket_between_a_stop_and_a_start
    socket = listener
    config = %(workers 2\nbind "tcp://127.0.0.1:#{port(socket)}")
    activate([socket], config)

    assert_stops
    client = connect.send_request("GET", "/")
    activate([socket], config)

    assert_equal 200, client.read_response.status
  end

  def test_a_socket_speaks_tls_for_an_ssl_bind_across_a_restart
    socket = listener
    @server = spawn_activated([socket], %(ssl_bind "127.0.0.1", #{port(socket)}, cert: "cert.pem", key: "key.pem"), nil,
                              files: Pki.files).await_ready
    deploy("two")
    restart
    head, = Curl.run(*%w[--head --cacert root.pem], server.url, chdir: server.dir)

    assert_equal "https://127.0.0.1:#{port(socket)}", server.url
    assert_match(/^release: two/, head)
  end

  def test_a_descriptor_that_is_no_listener_is_named
    @open.concat(UNIXSocket.pair)
    @server = spawn_activated(@open.take(1), %(bind "tcp://127.0.0.1:0"), nil)

    assert_equal 1, server.await_exit.exitstatus
    assert_includes server.log, "descriptor 3 of LISTEN_FDS is not a listening stream socket"
  end

  private

  # It passes on only the variables that are named.
  def activator(path)
    variables = ["RUBYLIB", *Sanitizers.variables].map { |name| "--setenv=#{name}" }
    ["systemd-socket-activate", "-l", path, *variables, *ServerProcess::ONCILLA]
  end

  # The server starts with the first client, who waits for it.
  def start_on_demand(mode, path)
    @server = spawn_server(rackup: release("one"), config: MODES.fetch(mode), env: Unbundled::VARIABLES,
                           command: activator(path), args: %w[--bind-to-activated-sockets only])
    server.await_log("Listening on #{path}")

    assert_equal "one", get("unix://#{path}")["release"]
    server.await_ready
  end

  def restart_both_ways
    { "USR1" => "two", "USR2" => "three" }.each do |signal, name|
      deploy(name)
      restart(signal)

      assert_serves name
    end
  end

  def listener = TCPServer.new("127.0.0.1", 0).tap { |socket| @open << socket }

  def port(socket) = socket.local_address.ip_port

  def activate(sockets, config, prelude = nil) = @server = spawn_activated(sockets, config, prelude).await_ready

  def spawn_activated(sockets, config, prelude, files: {})
    spawn_server(rackup: release("one", prelude), config:, files:, command: PASS_SOCKETS,
                 env: Unbundled::VARIABLES.merge("LISTEN_FDS" => sockets.size.to_s),
                 **sockets.each.with_index(3).to_h { |socket, number| [number, socket] })
  end
end
