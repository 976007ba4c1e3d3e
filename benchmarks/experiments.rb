# frozen_string_literal: true

# Runs the plans in experiments/ with `oncilla bench`, and checks their targets.

require_relative "support/bench"
require_relative "experiments/stage"
require_relative "experiments/targets"
require "oncilla/bench/results"

plans = Dir.glob("#{__dir__}/experiments/*.yml").to_h { |path| [File.basename(path, ".yml"), path] }
names = ARGV.take_while { |argument| !argument.start_with?("-") }
flags = ARGV.drop(names.size)
if (names - plans.keys).any? || flags.intersect?(%w[-h --help])
  abort "Usage: ruby #{$PROGRAM_NAME} [#{plans.keys.join("|")}]... [flags of oncilla bench]"
end

folder = File.join(Bench::ROOT, Time.now.strftime("tmp/experiments/%F-%H%M%S"))
begin
  names = plans.keys if names.empty?
  findings = Bench::ExperimentStage.prepare(all_peers: names.include?("fixed")) do |env|
    names.flat_map do |name|
      out = File.join(folder, name)
      system(env, *%w[bundle exec oncilla bench], plans[name], "--out", out, *flags, unsetenv_others: true) or exit 1
      results = Oncilla::Bench::Results.read(File.join(out, "results.json"))
      Bench::ExperimentTargets.new(results).for(name).map { |finding| [name, finding] }
    end
  end
rescue Bench::Error => e
  abort e.message
end

puts "", Terminal::Table.new(headings: %w[Experiment Figure Measured Target Verdict], style: { border: :markdown },
                             rows: findings.map { |name, finding| [name, *finding.to_a] })
exit(findings.all? { |_, finding| finding.met? })
