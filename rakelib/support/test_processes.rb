# frozen_string_literal: true

require "open3"
require "shellwords"

# Runs groups of test files, each in a process of its own and several at once, since most tests spend their time
# waiting. Each group's output is shown whole when it ends.
module TestProcesses
  AT_ONCE = Integer(ENV.fetch("TEST_PROCESSES", 3))

  # `groups` is name => files. A choice of files or tests runs in one process, as most groups would match nothing.
  def self.run(groups)
    groups = { "chosen tests" => Dir[*ENV.fetch("TEST", groups.values.flatten)] } if ENV["TEST"] || ENV["TESTOPTS"]
    abort "No test matches" if groups.values.all?(&:empty?)
    queue = Queue.new(groups).close
    failed = Array.new(AT_ONCE) { Thread.new { work(queue) } }.flat_map(&:value)
    abort "Failed: #{failed.join(", ")}" if failed.any?
  end

  # The slowest go first, so that the processes end together.
  def self.run_by_folder(files)
    folders = files.group_by { File.dirname(_1) }
    run(folders.partition { |folder, _| folder.end_with?("restart", "rails", "gc") }.flatten(1).to_h)
  end

  def self.work(queue)
    failed = []
    while (name, files = queue.pop)
      loader = files.map { |file| "require #{File.expand_path(file).dump}" }.join("\n")
      options = ENV.fetch("TESTOPTS", "").shellsplit
      output, status = Open3.capture2e(RbConfig.ruby, "-w", "-Ilib", "-Itest", "-e", loader, "--", *options)
      $stdout.write("\n-- #{name}\n", output)
      $stdout.flush
      failed << name unless status.success?
    end
    failed
  end
  private_class_method :work
end
