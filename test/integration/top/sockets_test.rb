# frozen_string_literal: true

require "test_helper"
require "support/top_helpers"

class TopSocketsTest < ServerTest
  include TopHelpers

  parallelize_me!

  NOBODY = 65_534

  def test_sockets_are_private_and_go_with_the_server
    serve("workers 2")

    assert_equal([0o700, 0o600, 0o600, 0o600], [".", *sockets].map { File.stat(File.join(folder, _1)).mode & 0o777 })
    stop("TERM")

    assert_empty sockets
    assert_refusal(/no server is running with its socket in #{folder}/, top)
  end

  def test_several_servers_are_listed_and_named_by_any_of_their_pids
    first = serve("tag 'first'")
    second = serve("tag 'second'\nworkers 2")

    assert_refusal(/2 servers are running/, top)
    assert_equal [[first.pid.to_s, "first"], [second.pid.to_s, "second"]].sort, top.err.scan(/top (\d+)  # (\w+)/).sort
    assert_equal([first.pid, second.pid, second.pid], [first.pid, second.pid, worker(1)].map { snapshot(_1)[:pid] })
    assert_refusal(/no server has pid #{Process.pid}.*first/m, top(Process.pid))
  end

  def test_stale_sockets_are_ignored_and_then_swept
    serve.signal("KILL")
    server.await_exit
    File.write(File.join(folder, "notes"), "")

    assert_refusal(/no server is running/, top)
    serve

    assert_equal server.pid, snapshot[:pid]
    assert_equal [0, server.pid, server.pid], sockets.map(&:to_i).sort
  end

  [0, 2].each do |workers|
    define_method("test_answers_after_a_restart_with_#{workers}_workers") do
      serve("workers #{workers}")
      server.signal("USR2")
      server.await_log("Restarted", timeout: 60)
      pids = workers.zero? ? [server.pid] : [worker(0, boot: 2), worker(1, boot: 2)]
      server.await("the new workers alone") { snapshot[:workers].map { _1[:pid] } == pids }
      hold_request

      assert_equal(["/held"], snapshot[:requests].map { _1[:path] })
      assert_equal [server.pid, *pids].sort, sockets.map(&:to_i).sort
    end
  end

  def test_a_leaving_worker_shows_its_request_beside_its_successor
    serve("workers 1")
    hold_request
    server.signal("USR2")
    seen = server.await("a leaving worker") { snapshot.then { _1 if _1[:workers].any? { |w| w[:state] == "leaving" } } }

    assert_equal %w[leaving serving], seen[:workers].map { _1[:state] }.sort
    assert_equal([worker(0)], seen[:requests].map { _1[:id].to_i })
  end

  [0, 1].each do |workers|
    define_method("test_the_apps_forks_neither_keep_nor_remove_a_socket_with_#{workers}_workers") do
      serve("workers #{workers}")
      connect.get("/child_exits")
      child = connect.get(route("/child_lingers", gated: true)).body
      gate.await

      assert_equal 2, listeners.size
      assert_empty listeners & ProcessProbe.new(child).descriptors
      assert_equal 1, (listeners & ProcessProbe.new(worker(0)).descriptors).size if workers.positive?

      assert_equal([true], snapshot[:workers].map { _1[:answering] })
    end
  end

  def test_the_folder_can_be_moved_or_turned_off
    serve("top_dir 'run'")

    assert_equal server.pid, snapshot("--dir", server.path("run"))[:pid]
    serve("top_dir false")

    assert_empty Dir.children(scratch)
  end

  def test_a_temporary_folder_may_be_longer_than_a_socket_address
    skip "this test needs /proc" unless ExpectedSkips::LINUX
    long = FileUtils.mkdir_p(File.join(scratch, "é b" * 50)).first
    serve(env: { "TMPDIR" => long })

    assert snapshot(dir: File.join(long, File.basename(folder)))[:workers].first[:answering]
  end

  # Not even root can make a folder in /proc.
  def test_a_read_only_temporary_folder_costs_one_warning
    skip "this test needs /proc" unless ExpectedSkips::LINUX
    serve("workers 2", env: { "TMPDIR" => "/proc" })

    assert_serving
    assert_equal 1, server.stderr.scan(%r{`oncilla top` cannot have its socket in /proc/.*Set `top_dir`}).size
  end

  def test_a_folder_that_others_can_write_to_is_refused_on_both_sides
    Dir.mkdir(folder)
    File.chmod(0o1777, folder)

    assert_folder_refused(/others can write to it \(mode 1777\)/)
  end

  def test_a_folder_of_another_user_is_refused_on_both_sides
    skip "only root can give a folder away" unless Process.euid.zero?
    Dir.mkdir(folder, 0o700)
    File.chown(NOBODY, nil, folder)

    assert_folder_refused(/it belongs to user #{NOBODY}/)
  end

  def test_another_user_gets_nothing_even_if_the_modes_are_opened
    skip "only root can act as another user" unless Process.euid.zero?
    serve
    paths = sockets.map { File.join(folder, _1) }
    File.chmod(0o777, scratch, folder, *paths)

    assert_equal([%w[true true], %w[false false]], [0, NOBODY].map { answers_to(_1, paths) })
  end

  def test_a_client_that_is_silent_or_talks_nonsense_keeps_nobody_out
    serve
    sockets.each do |name|
      UNIXSocket.open(File.join(folder, name), &:close)
      @clients << UNIXSocket.new(File.join(folder, name))
    end
    UNIXSocket.open(Dir[File.join(folder, "*.worker")].first) { _1.write("\xFF%zz = =\0") }

    assert snapshot[:workers].first[:answering]
    assert_empty server.stderr
  end

  private

  def listeners
    rows = procfs("net/unix").lines.map(&:split)
    rows.select { |row| row[7]&.start_with?(folder) && row[3] == "00010000" }.map { |row| "socket:[#{row[6]}]" }
  end

  def assert_folder_refused(reason)
    serve

    assert_serving
    assert_match reason, server.stderr
    assert_empty sockets
    assert_refusal reason, top
  end

  # Whether each socket says anything to this user.
  def answers_to(user, paths)
    IO.popen([RbConfig.ruby, "-rsocket", "-e", <<~RUBY, *paths], &:read).split
      Process::Sys.setuid(#{user})
      ARGV.map { |path| UNIXSocket.new(path) }.each do |socket|
        socket.puts('{"kind":"requests"}') rescue nil
        puts((!socket.read(1).nil? rescue false))
      end
    RUBY
  end
end
