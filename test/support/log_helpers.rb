# frozen_string_literal: true

require "json"
require "stringio"
require "tmpdir"

# Makes log lines and files for tests of what reads them.
module LogHelpers
  FIXTURES = File.expand_path("../fixtures/logs", __dir__)
  LINE = { oncilla: 1, time: "2025-03-01T12:00:00.000Z", worker: 0, method: "GET", route: "notes#index", status: 200,
           queue_ms: 2.0, run_ms: 11.0, idle_ms: 9.0, stall_ms: 4.0, cpu_ms: 10.0, gc_ms: 1.0, threads: 3,
           admission: false }.freeze
  ON_RUBY_3_1 = { app_ms: 24.0, run_ms: nil, idle_ms: nil, stall_ms: nil }.freeze
  NOT_RUN = { **ON_RUBY_3_1, app_ms: nil, cpu_ms: nil, gc_ms: nil, status: 503 }.freeze

  def after_teardown
    FileUtils.remove_entry(@log_folder) if @log_folder
    super
  end

  private

  # A field given as nil is left out.
  def log_line(**changes)
    fields = LINE.merge(changes)
    fields[:app_ms] = fields.values_at(:run_ms, :idle_ms, :stall_ms).sum unless changes.key?(:app_ms)
    "#{JSON.generate(fields.compact)}\n"
  end

  def log_of(*lines) = StringIO.new(lines.flatten.map(&:b).join)

  def log_folder = @log_folder ||= Dir.mktmpdir("oncilla")

  def log_file(name, bytes)
    File.join(log_folder, name).tap do |path|
      FileUtils.mkdir_p(File.dirname(path))
      File.binwrite(path, bytes)
    end
  end
end
