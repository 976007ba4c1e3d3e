# frozen_string_literal: true

# Builds and runs test/fuzz: the libFuzzer targets, and the comparison with Node's parser.

require "open3"
require_relative "support/c_build"

test_runs = 30_000
build = CBuild.new("fuzz", ENV.fetch("FUZZ_CC", "clang"),
                   ["-Itest/fuzz", "-DONC_NGHTTP2", *CBuild.sanitizing("address,undefined,fuzzer-no-link")])
parsers = Dir["{ext/oncilla/{base,http,http1},test/fuzz/support}/*.c",
              "ext/oncilla/{cache/cache_key,connection/proxy_header,log/query_filter,log/route}.c"]

programs = Dir["test/fuzz/*_fuzz.c"].to_h do |source|
  name = File.basename(source, "_fuzz.c")
  sources = %w[hand_off http2].include?(name) ? parsers | CBuild::CORE : parsers
  [name, build.program([source, *sources], "-fsanitize=fuzzer", "-lnghttp2")]
end
targets = programs.keys
ends = build.program(["test/fuzz/differential/ends.c", *parsers])

# Puts the target's seeds in a corpus, and returns the command that fuzzes from there.
prepare = lambda do |name, corpus|
  mkdir_p corpus, verbose: false
  File.foreach("test/fuzz/seeds/#{name}.txt", chomp: true).with_index do |line, index|
    File.binwrite("#{corpus}/seed-#{index}", line.undump)
  end
  [programs.fetch(name).name, corpus, "-dict=test/fuzz/http.dict", "-max_len=600", "-timeout=60",
   "-artifact_prefix=tmp/fuzz/#{name}-"]
end

chosen = ENV["TARGET"] ? [ENV["TARGET"]] & targets : targets

desc "Build the fuzz targets"
multitask "fuzz:build" => programs.values_at(*chosen) do
  abort "TARGET=#{ENV.fetch("TARGET")} is no fuzz target. Use one of: #{targets.join(", ")}." if chosen.empty?
end

desc "Fuzz each target, or the one in TARGET, for DURATION seconds (60)"
task fuzz: "fuzz:build" do
  seconds = ENV.fetch("DURATION", "60")
  abort "DURATION=#{seconds} is not a number of seconds. Use one such as 60." unless seconds.match?(/\A[1-9]\d*\z/)

  chosen.each do |name|
    sh(*prepare.call(name, "tmp/fuzz/corpus/#{name}"), "-max_total_time=#{seconds}", "-print_final_stats=1")
  end
end

desc "Fuzz each target briefly, with the same inputs every time"
task "test:fuzz" => "fuzz:build" do
  rm_rf "tmp/fuzz/test", verbose: false
  # Operands of comparisons include addresses, which differ from run to run.
  repeatable = %W[-seed=1 -runs=#{test_runs} -reload=0 -use_cmp=0]
  commands = chosen.map { |name| prepare.call(name, "tmp/fuzz/test/#{name}") + repeatable }
  runs = commands.map { |command| Thread.new { Open3.capture2e(*command, binmode: true) } }
  chosen.zip(runs.map(&:value)) do |name, (log, status)|
    abort "#{log.lines.grep_v(/\A#\d+\t/).join}Failed: the fuzz target #{name}" unless status.success?
    puts "#{name}: #{log[/^#\d+\s+DONE.*/]}"
  end
end

desc "Compare the request parser with Node's, on CASES generated streams (10000) from SEED"
task "test:differential" => ends do
  sh "node", "test/fuzz/differential/compare.js", ends.name, ENV.fetch("CASES", "10000"), ENV.fetch("SEED", "1")
end

task "test:all" => %w[test:fuzz test:differential]
