# frozen_string_literal: true

require "json"
require "open3"
require "tmpdir"

# For tests that run `oncilla bench`, briefly, on the app in test/fixtures/bench.
module BenchHelpers
  APP = File.join(PROJECT_ROOT, "test/fixtures/bench/config.ru")
  COMMAND = [RbConfig.ruby, File.join(PROJECT_ROOT, "exe/oncilla"), "bench"].freeze
  QUICK = ["--rackup", APP, "--workers", "1", "--concurrency", "2", "--seconds", "1", "--warmup", "0", "--repeats",
           "1", "--out", "out"].freeze
  LOGIN = ["--paths", "/account", "--headers", "Cookie: id=s3cret", "--body", "name=é\"\n"].freeze

  def setup
    @dir = Dir.mktmpdir
    Dir.mkdir(@pids = File.join(@dir, "pids"))
  end

  def teardown = FileUtils.remove_entry(@dir)

  private

  def variables = { "PIDS" => @pids }

  def run_command(*arguments) = Open3.capture3(variables, *COMMAND, *arguments, chdir: @dir)

  # A list's flags add up, so a test's own replace the quick ones.
  def with_defaults(arguments) = [*QUICK.each_slice(2).to_h.except(*arguments).flatten, *arguments]

  def bench(*arguments)
    run_command(*with_defaults(arguments)).tap { |_, errors, status| assert_predicate status, :success?, errors }
  end

  def refusal(*arguments)
    _, errors, status = run_command(*with_defaults(arguments))

    assert_equal 1, status.exitstatus
    errors
  end

  def results = JSON.load_file(File.join(@dir, "out/results.json"))

  def measurements = results.fetch("measurements")

  def assert_sends_requests_and_counts_failures(*flags)
    bench("--servers", "oncilla", *LOGIN, "--paths", "/flaky", *flags)
    account, flaky = measurements

    assert_equal [{}, ["status"]], [account["failures"], flaky["failures"].keys]
    assert_in_delta flaky["requests"] / 9.0, flaky.dig("failures", "status"), 2
    assert_predicate account["stdev_ms"], :positive?
    assert_empty(Dir.glob("#{@dir}/out/*").select { |path| File.binread(path).include?("s3cret") })
  end
end
