# frozen_string_literal: true

require "test_helper"
require "oncilla/cli/report_command"
require "support/log_helpers"

# The flags and the output of `oncilla report`.
class ReportCommandTest < Minitest::Test
  include LogHelpers

  Terminal = Class.new(StringIO) { def tty? = true }

  def test_prints_a_summary_bands_and_routes
    text = report(input: log_of(log_line * 1000, log_line(route: "/rare"), "noise\n"))

    assert_match(%r{Requests +1,001\n.*\n I/O, stall excluded +45.0%\n Mean response +24.0 ms}, text)
    assert_match(/^ p90-99 +90 +2.0 +24.0 +11.0 +9.0 +4.0 +10.0 +1.0 +45.0%$/, text)
    assert_match(/^ notes#index +99.9% +1,000 /, text)
    assert_includes text, "Bands of /rare"
    assert_includes text, "other programs: 1."
  end

  def test_prints_json_of_the_filtered_requests
    log = log_of(log_line(threads: 5, stall_ms: 80), log_line)
    summary = JSON.parse(report("-", "--json", "--threads", "5", input: log)).fetch("summary")

    assert_equal [1, 45.0, 80.0, 2.0], summary.values_at(*%w[requests io_percentage average_stall_ms average_queue_ms])
  end

  def test_shows_only_the_top_routes
    text = report("--top", "1", input: log_of(log_line(route: "/heavy", run_ms: 99), log_line(route: "/light")))

    assert_includes text, "(1 of 2)"
    refute_includes text, "/light"
  end

  def test_a_route_cannot_control_the_terminal
    text = report(input: log_of(log_line(route: "/\e[2J\n\u202E")))

    assert_includes text, "/%1B[2J%0A%E2%80%AE"
    refute_match(/[\e\u202E]/, text)
  end

  def test_reports_logs_with_no_gvl_figures
    assert_match(%r{I/O, stall excluded +-}, report(input: log_of(log_line(**ON_RUBY_3_1))))
    assert_match(/Mean response +-/, report(input: log_of(log_line(**NOT_RUN))))
  end

  def test_html_writes_to_a_page_name_and_never_over_a_log
    log = log_file("gvl.jsonl", log_line)
    page = "#{log_folder}/report.html"

    assert_equal "Wrote #{page}\n", report(log, "--html", page)
    assert_equal File.binread(page), report("--html", log).b
    assert_equal log_line, File.read(log)
  end

  def test_shows_progress_on_a_terminal_only
    path = log_file("gvl.jsonl", log_line * 1000)
    file, pipe, quiet = Terminal.new, Terminal.new, StringIO.new # rubocop:disable Style/ParallelAssignment
    report(path, err: file)
    report(input: log_of(log_line * 1000), err: pipe)
    report(path, err: quiet)

    assert_match(/Reading \|.*\| \d+%.*\r\e\[K\z/m, file.string)
    assert_match(/Reading \d/, pipe.string)
    assert_empty quiet.string
  end

  def test_ends_quietly_when_its_reader_has_gone
    IO.pipe do |reader, out|
      reader.close

      assert_equal 0, Oncilla::CLI::ReportCommand.new([], out:, err: StringIO.new, input: log_of(log_line)).run
    end
  end

  def test_refuses_bad_arguments_with_the_remedy
    assert_refused "invalid option: --jsno. Did you mean --json?", "--jsno"
    assert_refused "invalid option: --zzz. See `oncilla report --help`.", "--zzz=secret"
    assert_refused "--json and --html exclude each other", "--json", "--html"
    assert_refused '--top: "0" is out of range', "--top", "0"
    assert_refused "no log to read", input: Terminal.new
    assert_refused "cannot read caf\uFFFD: no such file", "caf\xE9"
    assert_refused "cannot write #{log_folder}/no/a.html", "--html", "#{log_folder}/no/a.html", input: log_of(log_line)
  end

  private

  def report(*argv, input: StringIO.new, err: StringIO.new)
    out = StringIO.new(+"")
    Oncilla::CLI::ReportCommand.new(argv, out:, err:, input:).run
    out.string
  end

  def assert_refused(text, *argv, **options)
    assert_includes assert_raises(Oncilla::Error) { report(*argv, **options) }.message, text
  end
end
