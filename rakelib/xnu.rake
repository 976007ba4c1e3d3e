# frozen_string_literal: true

# The tests that macOS can run, and the same on Linux through test/xnu, which imitates its kernel.

require "rake/clean"
require "tmpdir"
require_relative "support/c_build"
require_relative "support/checkout"
require_relative "support/test_processes"

# Templates need Linux, Chromium cannot do without /proc there, and earlier releases never ran on macOS.
folders = "balance,cluster,edge,http,http2,launch,process,rack,restart,streams,tls,top"
portable = Dir["test/{unit/listen,integration/{#{folders}}}/*_test.rb"].grep_v(/(browser|upgrade)_test/)
core = Dir["test/{unit/listen/*,integration/{balance/*,http/{exchange,queue},restart/new_code}}_test.rb"]

header = File.expand_path("test/xnu/xnu.h")
shim = File.expand_path("tmp/xnu/xnu.so")
file shim => "test/xnu/xnu.c" do |task|
  mkdir_p File.dirname(shim), verbose: false
  sh "cc", *%w[-shared -fPIC -O2 -Wall -Wextra -Werror], task.source, "-o", shim, verbose: false
end

build = CBuild.new("xnu", "cc", %W[-O1 -DONC_OPENSSL -DONC_NGHTTP2 -include #{header}])
programs = %w[engine engine_hand_off engine_log_writer engine_tls fd_passing poller socket].map do |name|
  build.program(["test/c/#{name}_test.c", *CBuild::CORE, *Dir["test/c/support/*.c"]],
                shim, "-lm", "-lssl", "-lcrypto", "-lnghttp2")
end

desc "Run the tests that need nothing of Linux"
task("test:portable" => :compile) { TestProcesses.run_by_folder(portable) }

task "test:xnu:c" => [shim, *programs] do
  failed = programs.map(&:name).reject { |program| sh(program) { |ok| ok } }
  abort "Failed: #{failed.join(", ")}" unless failed.empty?
end

{
  "test:xnu" => [core, "Run the tests of system calls on Linux, with the behaviour of macOS"],
  "test:xnu:all" => [portable, "The same, with all of test:portable"]
}.each do |name, (files, description)|
  desc description
  task name => "test:xnu:c" do
    checkout = Checkout.new("xnu")
    checkout.build("CFLAGS += -include #{header.shellescape}\n")
    Dir.mktmpdir(nil, "/tmp") do |folder|
      mkdir_p(long = "#{folder}/".ljust(48, "x"), verbose: false) # As long as a Mac's.
      abort "Failed: tests as on macOS" unless checkout.test(files, "LD_PRELOAD" => shim, "TMPDIR" => "#{long}/")
    end
  end
end

# A library cannot be preloaded in this way elsewhere, and one Ruby is enough to try it on.
if RUBY_PLATFORM.include?("linux") && RUBY_VERSION.start_with?("3.4.")
  task test: "test:xnu"
  task "test:all" => "test:xnu:all"
end

CLEAN.include("tmp/xnu")
