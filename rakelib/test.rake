# frozen_string_literal: true

# The Ruby test suites. TEST=path picks files, and TESTOPTS="--name=/pattern/" picks tests.

require "rake/testtask"
require_relative "support/bundle"

{
  "test:unit" => ["test/unit", "Run the unit tests"],
  "test:integration" => ["test/integration", "Run the tests that start real servers"],
  "test:ecosystem" => ["test/ecosystem", "Run the tests with other gems, in bundles that are installed on demand"],
  "test:parity" => ["test/parity", "Run the same apps on Puma and on Oncilla, and compare them"],
  "test:core" => ["test/{unit,integration/{gc,rack,schedule}}",
                  "Run the tests that depend most on the interpreter"],
  "test:rack" => ["test/integration/rack", "Run only the Rack conformance tests"]
}.each do |name, (folder, description)|
  Rake::TestTask.new(name => :compile) do |task|
    task.description = description
    task.libs << "test"
    task.pattern = "#{folder}/**/*_test.rb"
  end
end

Rake::TestTask.new("test:release") do |task|
  task.description = "Install the gem outside the checkout, built and from git, and serve a Rails app with each"
  task.libs << "test"
  task.pattern = "test/release/*_test.rb"
end

desc "Run the Rack conformance tests on Rack 2.2"
task "test:rack2" do
  Bundle.exec("gemfiles/rack_2.gemfile", "rake", "test:rack")
end

desc "Run every Ruby test that needs no other bundle but Rack 2.2's"
task "test:ruby" => %w[test:unit test:integration test:rack2]

desc "Run every test"
task test: %w[test:c test:ruby test:release]

# Those bundles hold the newest Rails, which not every Ruby runs, and one Ruby is enough to try them on.
task test: %w[test:ecosystem test:parity] if RUBY_VERSION.start_with?("3.4.")
