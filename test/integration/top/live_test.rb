# frozen_string_literal: true

require "io/console"
require "pty"
require "test_helper"
require "support/top_helpers"

class TopLiveTest < ServerTest
  include TopHelpers

  parallelize_me!

  RESTORED = "\e[?7h\e[?25h\e[?1049l"

  def teardown
    Process.kill("KILL", @top.pid) if @top&.alive?
    [@keyboard, @terminal].compact.each(&:close)
  end

  def test_a_request_is_picked_for_its_backtrace_and_q_restores_the_terminal
    serve
    hold_request
    connect.send_request("GET", route("/held/second", gated: true))
    gate.await(2)
    open_top
    await_screen(%r{GET /held/second})

    refute_predicate @terminal, :echo?
    @keyboard.write("\e[B\e[B\r")
    await_screen(%r{has run for \S+ GET /held/second.*wait_at_gate}m)
    2.times { gate.open }
    await_screen(/This request has ended/)
    @keyboard.write("\e")
    await_screen(/No requests are running/)
    @keyboard.write("q")

    assert_predicate await_restored, :success?
  end

  def test_a_resize_redraws_at_once
    serve
    open_top("--interval", "1h")
    await_screen(/q quit/)
    @terminal.winsize = [4, 20]
    Process.kill("WINCH", @top.pid)
    frame = await_screen(%r{\e\[H[^\n]*\n[^\n]*\n[^\n]*\n[^\n]*Up/Down[^\n]*\e\[m})

    assert_equal 20, frame.gsub(/\e\[\d*[A-Za-z]/, "").lines(chomp: true).map(&:size).max
  end

  def test_term_restores_the_terminal
    serve
    open_top
    await_screen(/q quit/)
    Process.kill("TERM", @top.pid)

    assert_equal Signal.list["TERM"], await_restored.termsig
  end

  def test_follows_a_restart_and_a_pause_and_ends_with_the_server
    serve("workers 1")
    open_top("--timeout", "500ms")
    await_screen(/#{worker(0)} serving/)
    server.signal("USR2")
    await_screen(/#{worker(0, boot: 2)} serving/)
    server.signal("STOP")
    await_screen(/These figures are old/)
    server.signal("CONT")
    stop

    assert_equal 1, await_restored.exitstatus
    await_screen(/server #{server.pid} has stopped/)
  end

  private

  def open_top(*arguments)
    @keyboard, @terminal = PTY.open
    @terminal.winsize = [30, 250]
    @unread = +""
    command = [*ServerProcess::ONCILLA, "top", "--dir", folder, "--interval", "100ms", *arguments]
    @top = Process.detach(spawn({ "TERM" => "xterm" }, *command, %i[in out err] => @terminal))
  end

  # Reads up to the end of the next match, and returns the match.
  def await_screen(pattern)
    deadline = Deadline.new
    until (match = Regexp.union(pattern).match(@unread))
      if deadline.passed? || !@keyboard.wait_readable(deadline.remaining)
        flunk "No #{pattern.inspect} in #{@unread.inspect}"
      end
      @unread << @keyboard.readpartial(65_536)
    end
    @unread = match.post_match
    match[0]
  end

  def await_restored
    await_screen(RESTORED)
    @top.join(Deadline::DEFAULT_SECONDS) or flunk "top did not exit"

    assert_predicate @terminal, :echo?
    @top.value
  end
end
