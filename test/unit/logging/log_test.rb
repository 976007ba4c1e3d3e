# frozen_string_literal: true

require "test_helper"
require "oncilla"
require "stringio"

class LogTest < Minitest::Test
  # Keeps each write apart.
  class Writes < Array
    alias write push

    def flush = self
  end

  def setup
    @out = Writes.new
    @err = Writes.new
    @log = Oncilla::Log.new(out: @out, err: @err)
  end

  def test_information_and_problems_go_to_separate_streams
    @log.info("ready")
    @log.warn("odd")
    @log.error("broken")

    assert_equal ["ready\n"], @out
    assert_equal ["Warning: odd\n", "Error: broken\n"], @err
  end

  def test_text_cannot_start_a_line_or_drive_a_terminal
    @log.info("a\r\nError: forged\e[2J\0\x7F\u0085\u2028\u202E")

    assert_equal ["a\\r\\nError: forged\\e[2J\\x00\\x7F\\u0085\\u2028\\u202E\n"], @out
  end

  def test_invalid_bytes_are_escaped_and_valid_ones_kept_whatever_the_encoding
    @log.info("caf\xC3\xA9 \xFF\xC3".b)

    assert_equal ["café \\xFF\\xC3\n"], @out
  end

  def test_an_exception_with_its_causes_is_one_write
    @log.exception(error_with_cause, "GET /a\nb")
    lines = @err.fetch(0).lines(chomp: true)

    assert_equal 1, @err.size
    assert_equal ["Error in GET /a\\nb: RuntimeError: outer\\nline", "  Caused by: KeyError: inner"],
                 lines.grep_v(/\A {4}/)
    assert_match(/\A {4}#{Regexp.escape(__FILE__)}:\d+/, lines[1])
  end

  def test_an_exception_that_was_never_raised_has_no_frames
    @log.exception(ArgumentError.new("é".b), "GET /é")

    assert_equal ["Error in GET /é: ArgumentError: é\n"], @err
  end

  def test_a_broken_message_and_a_circular_cause_are_survived
    error = RuntimeError.new
    error.define_singleton_method(:message) { raise NotImplementedError }
    error.define_singleton_method(:cause) { self }
    @log.exception(error, "GET /")

    assert_equal ["Error in GET /: RuntimeError: (reading the message raised NotImplementedError)\n"], @err
  end

  def test_a_failure_keeps_its_lines_and_indents_them
    @log.failure(Oncilla::BootError.new("first\nsecond\e"))

    assert_equal ["Error: first\n  second\\e\n"], @err
  end

  def test_a_closed_stream_or_a_broken_pipe_does_not_raise
    reader, writer = IO.pipe
    reader.close
    log = Oncilla::Log.new(out: writer, err: StringIO.new.tap(&:close))

    assert_nil log.info("lost")
    assert_nil log.error("lost")
  ensure
    writer.close
  end

  def test_a_blocked_stream_keeps_entries_up_to_the_limit_and_then_counts_them
    IO.pipe do |reader, writer|
      filling = 0
      filling += 4096 until writer.write_nonblock("x" * 4096, exception: false) == :wait_writable
      log = Oncilla::Log.new(out: writer, buffer_limit: 6)
      ("a".."j").each { |letter| log.info(letter) }
      reader.read(filling)

      assert_equal %W[a\n b\n c\n d\n], Array.new(4) { reader.gets }
      assert_match(/\AWarning: pid \d+ dropped 6 log entries/, reader.gets)
      log.info("k")

      assert_equal "k\n", reader.gets
    end
  end

  def test_a_trap_can_log
    done = Queue.new
    previous = trap("WINCH") { done << @log.info("trapped") }
    Process.kill("WINCH", Process.pid)
    done.pop

    assert_equal ["trapped\n"], @out
  ensure
    trap("WINCH", previous)
  end

  def test_one_thread_writes_every_entry_and_takes_nothing_from_the_first_caller
    seen = []
    @out.define_singleton_method(:write) { |_| seen << [Thread.current, Fiber.respond_to?(:[]) && Fiber[:user]] }
    Thread.new do
      Fiber[:user] = "Ada" if Fiber.respond_to?(:[]=)
      Thread.handle_interrupt(Object => :never) { @log.info("first") }
    end.join
    @log.info("second")
    writer, user = seen.first

    assert_equal [seen.first] * 2, seen
    refute user
    assert writer.kill.join(5)
  end

  def test_a_forked_process_and_a_closed_log_write_on
    IO.pipe do |reader, writer|
      log = Oncilla::Log.new(out: writer)
      log.info("parent")
      Process.wait(fork { log.info("child").then { exit!(0) } })
      log.close
      log.info("closed")

      assert_equal "parent\nchild\nclosed\n", reader.readpartial(100)
    end
  end

  private

  def error_with_cause
    begin
      raise KeyError, "inner"
    rescue KeyError
      raise "outer\nline"
    end
  rescue RuntimeError => e
    e
  end
end
