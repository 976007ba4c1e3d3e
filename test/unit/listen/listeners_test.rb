# frozen_string_literal: true

require "test_helper"
require "oncilla/config"
require "oncilla/listen/listeners"

class ListenersTest < Minitest::Test
  IPV6 = Socket.ip_address_list.any?(&:ipv6_loopback?)
  LINUX = ExpectedSkips::LINUX

  def setup
    @dir = File.realpath(Dir.mktmpdir("oncilla"))
    @path = File.join(@dir, "app.sock")
  end

  def teardown = FileUtils.rm_rf(@dir)

  def test_localhost_is_every_loopback_address_on_one_port
    listen("tcp://localhost:0") do |listeners|
      port = port_of(listeners)

      assert_equal ["http://127.0.0.1:#{port}", *("http://[::1]:#{port}" if IPV6)], listeners.urls
    end
  end

  def test_the_ipv6_wildcard_takes_ipv4_unless_another_bind_does
    skip "needs IPv6" unless IPV6
    port = listen("tcp://[::]:0") do |listeners|
      refute_predicate listeners.activate(0).first.socket.getsockopt(:IPV6, :V6ONLY), :bool
      port_of(listeners)
    end

    assert_equal ["http://[::]:#{port}", "http://127.0.0.1:#{port}"],
                 listen("tcp://[::]:#{port}", "tcp://127.0.0.1:#{port}", &:urls)
  end

  def test_accepted_sockets_have_no_delay_unless_that_is_turned_off
    listen("tcp://127.0.0.1:0", "tcp://127.0.0.1:0?low_latency=false") do |listeners|
      no_delay = listeners.activate(0).map(&:socket).map do |socket|
        socket.local_address.connect do
          accepted, = socket.accept
          accepted.getsockopt(:TCP, :NODELAY).bool.tap { accepted.close }
        end
      end

      assert_equal [true, false], no_delay
    end
  end

  def test_the_backlog_is_the_systems_maximum_unless_it_is_set
    skip "reads Linux's TCP_INFO" unless LINUX
    listen("tcp://127.0.0.1:0", "tcp://127.0.0.1:0?backlog=7") do |listeners|
      # For a listener, tcpi_sacked holds the backlog.
      backlogs = listeners.activate(0).map(&:socket).map do |socket|
        socket.getsockopt(:TCP, :INFO).data.unpack1("@28L")
      end

      assert_equal [File.read("/proc/sys/net/core/somaxconn").to_i, 7], backlogs
    end
  end

  def test_a_socket_file_has_its_mode_and_goes_away
    listen("unix://#{@path}?mode=0660", "unix://#{@path}") do |listeners|
      assert_equal ["unix://#{@path}"], listeners.urls
      assert_equal 0o660, File.stat(@path).mode & 0o777
    end

    refute_path_exists @path
  end

  def test_a_stale_socket_file_is_replaced
    UNIXServer.new(@path).close

    listen("unix://#{@path}") do |listeners|
      UNIXSocket.open(@path) { assert listeners.activate(0).first.socket.wait_readable(15) }
    end
  end

  def test_a_live_socket_file_is_left_alone
    UNIXServer.open(@path) do
      assert_match(/\Acannot listen on unix:.*: address already in use\. Stop/, refusal("unix://#{@path}"))
      assert_path_exists @path
    end
  end

  def test_so_is_one_whose_server_does_not_listen_yet_or_has_a_full_backlog
    other = Socket.new(:UNIX, :STREAM)
    clients = []
    other.bind(address = Addrinfo.unix(@path))

    assert_match(/already in use/, refusal("unix://#{@path}"))
    other.listen(0)

    assert_raises(Errno::EAGAIN, Errno::ECONNREFUSED) do
      loop { clients.push(Socket.new(:UNIX, :STREAM)).last.connect_nonblock(address) }
    end
    assert_match(/already in use/, refusal("unix://#{@path}"))
  ensure
    [other, *clients].each(&:close)
  end

  def test_a_file_that_is_no_socket_is_left_alone
    File.write(@path, "precious")

    assert_match(/Remove the file that is there/, refusal("unix://#{@path}"))
    assert_equal "precious", File.read(@path)
  end

  def test_a_successors_socket_file_outlives_the_close
    listen("unix://#{@path}") do
      File.unlink(@path)
      UNIXServer.new(@path).close
    end

    assert_path_exists @path
  end

  def test_an_abstract_name_needs_no_file
    skip "needs Linux" unless LINUX
    name = File.basename(@dir)

    listen("unix://@#{name}") do |listeners|
      assert_equal ["unix://@#{name}"], listeners.urls
      UNIXSocket.open("\0#{name}") { assert listeners.activate(0).first.socket.wait_readable(15) }
    end
  end

  def test_one_failure_closes_the_others
    TCPServer.open("127.0.0.1", 0) do |rival|
      taken = "tcp://127.0.0.1:#{rival.addr[1]}"

      assert_match(/\Acannot listen on #{taken}: address already in use/, refusal("unix://#{@path}", taken))
      refute_path_exists @path
    end
  end

  def test_other_failures_name_their_remedy
    assert_match(/no such file or directory\. Create its directory/, refusal("unix://#{@dir}/none/app.sock"))
    assert_match(/must fit in about 100 bytes/, refusal("unix://#{@dir}/#{"a" * 200}"))
  end

  private

  def listen(*urls)
    listeners = Oncilla::Listen::Listeners.new(urls.map { |url| Oncilla::Config::Types::Address.new.parse(url) })
    listeners.start
    yield listeners
  ensure
    listeners&.stop
  end

  def refusal(*urls) = assert_raises(Oncilla::BootError) { listen(*urls) { nil } }.message

  def port_of(listeners) = listeners.activate(0).first.socket.local_address.ip_port
end
