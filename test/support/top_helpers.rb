# frozen_string_literal: true

require "json"
require "stringio"

require "oncilla/cli/command"
require_relative "cluster_helpers"

# For tests of `oncilla top`. Each has a socket folder of its own, so it sees no other test's server.
module TopHelpers
  include ClusterHelpers

  Result = Struct.new(:status, :out, :err)
  RACKUP = "require #{File.join(PROJECT_ROOT, "test/fixtures/watched_app.rb").dump}\nrun WatchedApp\n".freeze

  def after_teardown
    super
    FileUtils.rm_rf(@scratch) if @scratch
  end

  private

  # Within a Mac's TMPDIR, it would be too long for a socket's address.
  def scratch = @scratch ||= Dir.mktmpdir("top", "/tmp")

  def folder = File.join(scratch, "oncilla-#{Process.euid}")

  def sockets = Dir.children(folder)

  def rackup = RACKUP

  def settings = {}

  def launch_options = { env: { "TMPDIR" => scratch } }

  def top(*arguments, dir: folder)
    out = StringIO.new
    err = StringIO.new
    argv = ["top", "--interval", "50ms", "--timeout", "15", *arguments.map(&:to_s)]
    Result.new(Oncilla::CLI::Command.new(argv, env: { "ONCILLA_TOP_DIR" => dir }, out:, err:).run, out.string,
               err.string)
  end

  def snapshot(*arguments, **options)
    result = top("--json", *arguments, **options)

    assert_equal 0, result.status, result.err
    JSON.parse(result.out, symbolize_names: true)
  end

  def assert_refusal(pattern, result)
    assert_equal [1, ""], [result.status, result.out]
    assert_match pattern, result.err
  end
end
