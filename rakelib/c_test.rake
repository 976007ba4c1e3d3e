# frozen_string_literal: true

# Builds each test/c/*_test.c as its own program, with the core but without Ruby, and runs it under sanitizers.

require_relative "support/c_build"

tests = FileList[ENV.fetch("TEST", "test/c/*_test.c")].select { |path| path.end_with?(".c") }
shared = CBuild::CORE + Dir["test/c/support/*.c"]

# The thread sanitizer gets the engine's tests, and any other that has threads.
threaded = tests.select { |path| path.include?("/engine_") || File.read(path).match?(%r{pthread_|support/rig}) }

programs = { "address,undefined" => tests, "thread" => threaded }.flat_map do |sanitizers, sources|
  build = CBuild.new(sanitizers.tr(",", "-"), ENV.fetch("CC", "cc"),
                     ["-DONC_OPENSSL", "-DONC_NGHTTP2", *CBuild.sanitizing(sanitizers)])
  sources.map { |source| build.program([source, *shared], "-lm", "-lssl", "-lcrypto", "-lnghttp2") }
end

desc "Run the C tests under sanitizers (TEST=test/c/name_test.c picks one)"
task "test:c" => programs do
  abort "No C test matches" if programs.empty?

  on_both_pollers = tests.select { |path| File.read(path).include?("rig_poller") }.map { |path| path.pathmap("%n") }
  runs = programs.map(&:name).flat_map do |program|
    on_both_pollers.include?(program.pathmap("%n")) ? [program, "POLLER=poll #{program}"] : [program]
  end
  failed = runs.reject { |run| sh(run) { |ok| ok } }
  abort "Failed: #{failed.join(", ")}" unless failed.empty?
end
