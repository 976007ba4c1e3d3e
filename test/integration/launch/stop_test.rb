# frozen_string_literal: true

require "test_helper"

class StopTest < ServerTest
  parallelize_me!

  # A request for /held runs until the test writes a file. /fork reports how a child of the server took a TERM.
  APP = <<~RUBY
    run(lambda do |env|
      case env["PATH_INFO"]
      when "/held"
        puts "holding"
        sleep 0.01 until File.exist?("release")
      when "/fork"
        child = fork { Process.kill("TERM", Process.pid) && sleep }
        next [200, {}, [Signal.signame(Process.wait2(child).last.termsig)]]
      end
      [200, {}, ["done"]]
    end)
  RUBY
  HOOKS = 'after_booted { puts "hook: booted" }; after_stopped { puts "hook: stopped" }'

  def test_term_finishes_the_requests_received_and_ends_by_the_signal
    assert_equal Signal.list["TERM"], stop_during_a_request("TERM").termsig
  end

  def test_term_gives_status_143_as_the_first_process_of_a_container
    container = %w[unshare --map-root-user --pid --fork]
    skip "needs process namespaces" unless system(*container, "true", err: File::NULL)
    server = spawn_server(rackup: APP, config: 'after_booted { Process.kill("TERM", Process.pid) }',
                          command: container + ServerProcess::ONCILLA, binds: [ServerProcess::LOOPBACK])

    assert_equal 143, server.await_exit.exitstatus
    assert_includes server.log, "pid 1\n"
  end

  def test_term_can_end_with_status_0
    assert_equal 0, stop_during_a_request("TERM", config: "raise_exception_on_sigterm false").exitstatus
  end

  def test_int_finishes_the_requests_received_and_ends_with_status_0
    assert_equal 0, stop_during_a_request("INT").exitstatus
  end

  def test_hup_acts_as_int
    command = [RbConfig.ruby, "-e", "trap('HUP', 'SYSTEM_DEFAULT'); exec(*ARGV)", "--", *ServerProcess::ONCILLA]

    assert_equal 0, stop_during_a_request("HUP", command:, binds: [ServerProcess::LOOPBACK]).exitstatus
  end

  def test_a_repeated_term_or_a_first_int_does_not_cut_a_stop_short
    assert_equal Signal.list["TERM"], stop_during_a_request("TERM", "TERM", "INT").termsig
  end

  def test_hup_stays_ignored_under_nohup
    server = start_server(rackup: APP, command: ["nohup", *ServerProcess::ONCILLA], binds: [ServerProcess::LOOPBACK])
    server.signal("HUP")

    assert_equal "done", connect(server).get("/").body
    server.signal("TERM")

    assert_equal Signal.list["TERM"], server.await_exit.termsig
  end

  def test_a_stopping_server_takes_no_new_connections
    server = start_server(rackup: APP, binds: [ServerProcess::LOOPBACK, "unix://app.sock"])
    hold_request(server)
    server.signal("TERM")
    server.await_log("Stopping")

    refute_path_exists server.path("app.sock")
    assert server.await("the port to close") { refused?(server) }
  end

  def test_a_second_int_stops_at_once
    server = start_server(rackup: APP, config: HOOKS)
    client = hold_request(server)
    server.signal("INT")
    server.await_log("Ctrl-C again")
    server.signal("INT")

    assert_equal 0, server.await_exit.exitstatus
    assert_empty client.read_to_end(allow_reset: true)
    assert_equal "Warning: Cut off GET /held\nWarning: cut off 1 unfinished request\n", server.stderr
    refute_includes server.log, "hook: stopped"
  end

  def test_a_stop_ends_by_the_shutdown_timeout
    server = start_server(rackup: APP, config: 'worker_shutdown_timeout "100ms"')
    hold_request(server)
    server.signal("TERM")

    assert_equal Signal.list["TERM"], server.await_exit.termsig
    assert_equal ["Warning: Cut off GET /held",
                  "Warning: cut off 1 unfinished request after 0.1s (worker_shutdown_timeout)"],
                 server.stderr.lines(chomp: true)
  end

  def test_hooks_run_around_serving
    server = start_server(rackup: APP, config: HOOKS)
    server.signal("INT")
    server.await_exit

    assert_equal ["Listening", "hook: booted", "Stopped", "hook: stopped"], server.log.scan(/Listening|Stopped|hook.*/)
  end

  def test_a_signal_during_the_boot_ends_it_quietly
    { "INT" => [130, nil], "TERM" => [nil, Signal.list["TERM"]] }.each do |signal, ending|
      server = spawn_server(rackup: "trap('INT', 'DEFAULT'); puts 'loading'; sleep")
      server.await_log("loading")
      server.signal(signal)

      assert_equal(ending, server.await_exit.then { [_1.exitstatus, _1.termsig] })
      assert_empty server.stderr
    end
  end

  def test_a_signal_to_a_forked_child_is_the_childs_own
    server = start_server(rackup: APP)

    assert_equal "TERM", connect(server).get("/fork").body
    assert_equal "done", connect(server).get("/").body
    refute_includes server.log, "Stopping"
  end

  private

  def hold_request(server) = connect(server).send_request("GET", "/held").tap { server.await_log("holding") }

  # Returns the exit status, having checked that the request was answered.
  def stop_during_a_request(signal, *later_signals, **options)
    server = start_server(rackup: APP, **options)
    client = hold_request(server)
    server.signal(signal)
    server.await_log("Stopping")
    later_signals.each { |name| server.signal(name) }
    server.write("release", "")

    assert_equal "done", client.read_response.body
    client.close

    server.await_exit.tap { assert_empty server.stderr }
  end

  def refused?(server)
    connect(server).close
    false
  rescue Errno::ECONNREFUSED, Errno::ECONNRESET
    true
  end
end
