# frozen_string_literal: true

# The Ruby test suites. TEST=path picks files, and TESTOPTS="--name=/pattern/" picks tests.

require "rake/testtask"
require_relative "support/bundle"
require_relative "support/test_processes"
require_relative "support/tool"

# Each runs in one process.
{
  "test:unit" => ["test/unit/**/*", "Run the unit tests"],
  "test:parity" => ["test/parity/**/*", "Run the same apps on Puma and on Oncilla, and compare them"],
  "test:core" => ["test/{unit,integration/{gc,rack,schedule}}/**/*",
                  "Run the tests that depend most on the interpreter"],
  "test:scheduler" => ["test/integration/schedule/{admission,mix,timing,workers}", "Run a few tests of the GVL hooks"],
  "test:rack" => ["test/integration/rack/*", "Run only the Rack conformance tests"]
}.each do |name, (files, description)|
  Rake::TestTask.new(name => :compile) do |task|
    task.description = description
    task.libs << "test"
    task.pattern = "#{files}_test.rb"
  end
end

desc "Run the tests that start real servers"
task("test:integration" => :compile) { TestProcesses.run_by_folder(Dir["test/integration/**/*_test.rb"]) }

desc "Run the tests with other gems, in bundles that are installed on demand"
task("test:ecosystem" => :compile) { TestProcesses.run_by_folder(Dir["test/ecosystem/**/*_test.rb"]) }

desc "Check that the benchmarks count the faults that they look for"
task "test:benchmarks" => :compile do
  Tool.put_on_path("k6")
  TestProcesses.run(Dir["benchmarks/test/*_test.rb"].to_h { [_1, [_1]] })
end

{
  "test:release" => [nil, "Install the gem outside the checkout, built and from git, and serve a Rails app with each"],
  "test:release:gem" => ["--name=test_the_built_gem", "The same, only with the built gem"]
}.each do |name, (options, description)|
  Rake::TestTask.new(name) do |task|
    task.description = description
    task.libs << "test"
    task.pattern = "test/release/*_test.rb"
    task.options = options
  end
end

desc "Run the Rack conformance tests on Rack 2.2"
task "test:rack2" do
  Bundle.exec("gemfiles/rack_2.gemfile", "rake", "test:rack")
end

desc "Run every Ruby test that needs no other bundle but Rack 2.2's"
task "test:ruby" => %w[test:unit test:integration test:rack2]

# Those bundles hold the newest Rails, which not every Ruby runs, and one Ruby is enough to try them on.
on_one_ruby = RUBY_VERSION.start_with?("3.4.") ? %w[test:parity test:ecosystem test:benchmarks] : []

desc "Run the tests for a change"
task test: ["test:c", "test:unit", "test:integration", *on_one_ruby, "test:release:gem"]

desc "Run every test"
task "test:all" => ["test:c", "test:ruby", *on_one_ruby, "test:release"]
