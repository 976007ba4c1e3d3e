# frozen_string_literal: true

# Target: on a real Rails app with its stock three threads, Oncilla nearly halves Puma's latency, and loses nowhere.

require_relative "support/bench"
require_relative "real_app/forum"
require_relative "real_app/trial"

all = Bench::RealApp::Scenario::ALL
one = Regexp.union(all.keys)

flags = Bench::Flags.parse(
  "Latency, rate and memory on the Thredded forum, against the better of Puma's 3 and 5 threads.",
  scenarios: [all.keys.join(","), "Scenarios, separated by commas", /\A#{one}(?:,#{one})*\z/],
  rounds: [4, "Turns of each server in a scenario"], seconds: [10, "Length of a turn"],
  seed: [1, "Seed of the arrivals"], warmup: [1000, "Requests to each process before any is timed, for YJIT"],
  calibration: [300, "Requests to each process that measure the capacity"],
  other: ["", "Another checkout of Oncilla to compare, already compiled"],
  oncilla_config: ["", "Settings for this checkout's Oncilla, such as 'step_aside false'"],
  server_cpus: ["0", "CPUs for a single process, as a list for taskset"], cluster_cpus: ["0,1", "CPUs for two workers"],
  client_cpus: ["1", "CPUs for the load"]
)
scenarios = all.values.select { |scenario| flags.scenarios.split(",").include?(scenario.name) }
$stdout.sync = true

Bench.main do
  Bench::RealApp::Forum.prepare do |forum|
    report = Bench::Report.new("#{forum.title}, against the better of Puma's 3 and 5 threads", flags)
    Bench::RealApp::Affinity.within(flags.client_cpus) do
      scenarios.group_by(&:workers).each_value { |group| Bench::RealApp::Trial.new(forum, group, flags).add_to(report) }
    end
    report
  end
end
