# frozen_string_literal: true

require "test_helper"
require_relative "process_helpers"

class LogFilesTest < ServerTest
  include ProcessHelpers

  parallelize_me!

  BIND = "unix://app.sock"
  NOISY = 'run ->(env) { (puts "out"; warn "err") unless env["PATH_INFO"] == "/up"; [200, {}, []] }'

  MODES.each_key do |mode|
    define_method("test_#{mode}_loses_no_line_to_rotation_restart_or_stop") do
      start(mode, config: 'access_log "access.log"', files: { "access.log" => "earlier\n" })
      visit("a")
      server.await("the first lines") { paths_in("access.log").size == 20 }
      File.rename(server.path("access.log"), server.path("access.1"))
      server.signal("HUP")
      server.await_log(/reopened the logs/i, count: mode == :single ? 1 : 3)
      visit("b")
      restart
      visit("c")

      assert_stops
      assert_equal [paths("a"), paths("b") + paths("c")], [paths_in("access.1"), paths_in("access.log")]
      assert_match(/\Aearlier\n/, read("access.1"))
    end
  end

  %i[single preloaded].each do |mode|
    define_method("test_#{mode}_redirects_and_reopens_both_streams") do
      redirect(mode, 'stdout_redirect "out", "err"; log_requests')
      %w[out err].each { |name| File.rename(server.path(name), server.path("#{name}.1")) }
      server.signal("HUP")
      await_text("out", /reopened the logs/i, mode == :single ? 1 : 3)
      visit("a")
      server.signal("USR2")
      await_text("out", RESTARTED)

      assert_stops
      assert_equal [paths("a"), 20, 20], [paths_in("out"), read("out").scan(/^out/).size, read("err").scan(/^err/).size]
      assert_empty server.log
      refute_includes read("out.1"), "earlier"
    end
  end

  def test_append_keeps_what_the_file_holds
    redirect(:single, 'stdout_redirect "out", "out", true')

    assert_match(/\Aearlier\nOncilla/, read("out"))
  end

  def test_a_worker_that_is_booting_or_forked_later_writes_to_the_new_file
    start(:preloaded, config: ["workers 1", 'access_log "access.log"',
                               %(before_worker_boot { File.delete("hold") && #{wait_at_gate} if File.exist?("hold") })])
    server.write("hold", "")
    Process.kill("KILL", children.first)
    gate.await
    File.delete(server.path("access.log"))
    expecting("Reopened") { server.signal("HUP") }
    expecting(/Worker 0 .* reopened/) { gate.open }
    visit("a")
    restart_worker
    visit("b")

    assert_stops
    assert_equal paths("a") + paths("b"), paths_in("access.log")
  end

  def test_a_file_that_cannot_be_reopened_is_kept
    start(:single, config: 'access_log "log/access.log"', files: { "log/.keep" => "" })
    File.rename(server.path("log"), server.path("moved"))
    expecting("keeps the file that it has") { server.signal("HUP") }
    visit("a")

    assert_stops
    assert_equal paths("a"), paths_in("moved/access.log")
  end

  def test_a_file_that_cannot_be_opened_fails_the_boot
    @server = spawn_server(rackup: NOISY, config: 'access_log "absent/access.log"')

    assert_equal 1, server.await_exit.exitstatus
    assert_equal "Error: config/oncilla.rb:1: cannot open the log #{server.path("absent/access.log")}: " \
                 "no such file or directory. Create its directory first.\n", server.log
  end

  def test_a_file_that_cannot_be_opened_fails_the_trial
    start(:single)
    configure(:single, 'stdout_redirect nil, "config"')
    fail_to_restart

    assert_includes server.log, "cannot open the log #{server.path("config")}: is a directory."
    assert_serves "one"
  end

  def test_hup_stops_a_server_that_has_no_file_to_reopen
    start(:preloaded, args: %w[-v])
    visit("a")
    server.signal("HUP")

    assert_predicate server.await_exit, :success?
    assert_equal paths("a"), server.stdout.scan(/"GET (\S+)/).flatten.sort
  end

  def test_hup_reopens_under_nohup
    start(:single, config: 'access_log "access.log"', command: ["nohup", *ServerProcess::ONCILLA],
                   binds: [ServerProcess::LOOPBACK])
    expecting("Reopened") { server.signal("HUP") }

    assert_serves "one"
  end

  private

  def redirect(mode, config)
    @server = spawn_server(rackup: NOISY, config: "#{MODES.fetch(mode)}\n#{config}", binds: [BIND],
                           files: { "out" => "earlier\n" })
    @address = "unix://#{server.path("app.sock")}"
    await_text("out", /Listening on/)
  end

  def restart_worker
    old = children.first
    expecting(/booted/) { Process.kill("TERM", old) }
  end

  def await_text(name, pattern, count = 1)
    server.await("#{pattern.inspect} in #{name}") { read(name).scan(pattern).size >= count }
  end

  def paths(prefix) = (10...30).map { |number| "/#{prefix}#{number}" }

  def visit(prefix) = paths(prefix).each { |path| check(path, @address || server.url) }

  def paths_in(name) = read(name).scan(/"GET (\S+)/).flatten.sort
end
