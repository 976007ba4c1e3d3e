# frozen_string_literal: true

require "test_helper"
require "io/console"
require "pty"
require "support/bench_helpers"

# `oncilla bench` with real servers and wrk.
class BenchCommandTest < Minitest::Test
  include BenchHelpers

  parallelize_me!

  def test_compares_servers_in_turns_and_ends_with_the_best_config
    File.write(File.join(@dir, "plan.yml"), "servers: [{name: puma, threads: 1}, oncilla]\npaths: /wait\nrepeats: 9")
    text = bench("plan.yml", "--repeats", "2", "--concurrency", "2,4").first
    order = measurements.map { |row| row.fetch("setup")[/\w+/] }

    assert_equal %w[puma puma oncilla oncilla oncilla oncilla puma puma], order
    assert_match(%r{Best rate over all loads: oncilla.*\n\n# config/oncilla.rb\nworkers 0\nthreads :auto\n\z}, text)
    assert_match(/^Software: puma \d.*oncilla \d.*ruby #{RUBY_VERSION}.*wrk \d/, text)
    assert_operator measurements.map { |row| row.fetch("p50_ms") }.min, :>=, 50
    assert_equal text, run_command("out/results.json").first
    assert_servers_gone
  end

  def test_counts_the_memory_and_processor_time_of_every_process
    bench("--servers", "oncilla", "--workers", "1,3")
    one, three = measurements

    assert_operator three.fetch("pss_bytes"), :>, one.fetch("pss_bytes")
    assert_operator three.fetch("cpu_ms_per_request") * three.fetch("requests"), :>, 50
  end

  def test_sends_headers_and_bodies_and_counts_failures = assert_sends_requests_and_counts_failures

  def test_a_crash_is_recorded_and_the_benchmark_goes_on
    puma = "bundle exec puma -C - -b tcp://127.0.0.1:$PORT config.ru"
    bench("--servers", "oncilla", "--paths", "/crash", "--paths", "/", "--command", puma)

    assert_equal([1, 1, 1, 1], measurements.map { |row| row.dig("failures", "crash") })
  end

  def test_an_answer_that_ends_with_its_connection_is_no_failure
    File.write(File.join(@dir, "plan.yml"), "servers: [{command: ruby closing_server.rb}]")
    bench("plan.yml")

    assert_empty measurements.first.fetch("failures")
  end

  def test_a_redirect_to_the_login_page_is_not_measured
    assert_match(%r{answers GET /account with 302. It leads to /login: give a Cookie},
                 refusal("--servers", "oncilla", "--paths", "/account"))
    assert_servers_gone
  end

  def test_names_every_missing_server_and_tool_before_it_starts
    message = refusal("--servers", "oncilla,unicorn,falcon", "--env", "PATH=#{@dir}")

    assert_match(/unicorn is not in .*bundle add unicorn.*\n.*bundle add falcon.*\n.*wrk is not on PATH.*apt install/,
                 message)
    assert_empty Dir.children(@pids)
  end

  def test_a_server_that_does_not_boot_shows_its_output
    File.write(File.join(@dir, "plan.yml"), "servers: [{name: mine, command: 'echo no database; exit 3'}]")

    assert_match(/mine exited with status 3. Its output says:\n  no database/, refusal("plan.yml"))
  end

  def test_a_failed_boot_shows_its_message_however_long_the_backtrace
    File.write("#{@dir}/deep.ru", "def dive(n) = n.zero? ? raise('no secret') : [n].each { dive(n - 1) }\ndive(200)")

    assert_includes refusal("--servers", "oncilla", "--rackup", "deep.ru"), "no secret"
  end

  def test_never_writes_over_earlier_results
    FileUtils.mkdir(File.join(@dir, "out"))
    File.write(File.join(@dir, "out/results.json"), "earlier")

    assert_match(/holds earlier results/, refusal("--servers", "oncilla"))
    assert_match(/holds earlier results/, run_command(File.expand_path("../results_v1.json", APP), "--out", "out")[1])
  end

  def test_refuses_a_processor_that_is_not_there
    assert_match(/processor 9999 is not available/, refusal("--load-cpus", "9999"))
  end

  def test_kills_a_worker_that_has_left_its_group_and_ignores_term
    stubborn = "fork { Process.setsid; trap(:TERM) {}; File.write(%(\#{ENV[%(PIDS)]}/\#$$), 0); sleep 60 }"
    File.write(File.join(@dir, "plan.yml"), "servers:\n- command: ruby -e '#{stubborn}; load %(closing_server.rb)'")
    bench("plan.yml", "--stop-timeout", "0.2")

    assert_servers_gone
  end

  def test_a_stream_that_never_ends_is_no_answer
    assert_match(%r{no whole answer to /endless within 5 s}, refusal("--paths", "/endless", "--boot-timeout", "5"))
  end

  def test_ctrl_c_stops_the_server_and_keeps_what_was_measured
    arguments = with_defaults(%w[--servers oncilla --paths /wait --repeats 60])
    PTY.spawn(variables, *COMMAND, *arguments, chdir: @dir) do |screen, keys, pid|
      screen.winsize = [24, 120]
      read_until(screen, %r{2/60 oncilla.*\d:\d\d left \|=* +\|}) { Dir.children(@pids).size >= 2 }
      keys.write("\x03")
      read_until(screen, /ended early/) { true }

      assert_equal 130, Process.wait2(pid).last.exitstatus
    end
    assert_equal [false, 1], [results.fetch("complete"), measurements.first.fetch("repeat")]
    assert_servers_gone
  end

  def test_help_names_every_server
    assert_match(/oncilla, puma, unicorn, pitchfork, falcon, or any --command/, run_command("--help").first)
  end

  private

  def read_until(screen, pattern)
    deadline = Deadline.new(60)
    seen = +""
    deadline.poll do
      seen << screen.readpartial(4096) while screen.wait_readable(0) && !(seen.match?(pattern) && yield)
      seen.match?(pattern) && yield
    end or flunk "No #{pattern.inspect} in #{seen}"
  end

  def assert_servers_gone
    pids = Dir.children(@pids)

    refute_empty pids
    assert_empty(pids.reject { |pid| Deadline.new.poll { ProcessProbe.new(pid).ended? } })
  end
end
