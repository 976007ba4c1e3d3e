# frozen_string_literal: true

# Runs the integration tests with the extension under the address and undefined-behaviour sanitizers.

require "rake/clean"
require_relative "support/sanitized_checkout"

core = "test/integration/{rack/*,tls/transport,schedule/interrupt,http/{exchange,late_events}}_test.rb"

{
  "test:sanitized" => [core, "Run the core of the integration tests under sanitizers"],
  "test:sanitized:all" => ["test/integration/**/*_test.rb", "Run all integration tests under sanitizers"]
}.each do |name, (pattern, description)|
  desc description
  task(name) { SanitizedCheckout.new.check(Dir[pattern]) }
end

# Sanitizers cannot be preloaded elsewhere, and one Ruby is enough to try them on.
task "test:all" => "test:sanitized" if RUBY_PLATFORM.include?("linux") && RUBY_VERSION.start_with?("3.4.")

desc "Run only the tests with a stressed or compacting collector"
task("test:gc" => :compile) do
  ruby "-Itest", "-e", "ARGV.each { require _1 }.clear", *Dir["./test/integration/gc/*_test.rb"]
end

CLEAN.include("tmp/sanitized")
