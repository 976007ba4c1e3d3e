# frozen_string_literal: true

# Target: an unchanged Rails app with three threads holds hundreds of streams, and its pages do not wait for them.

require_relative "support/bench"
require_relative "support/falcon"
require_relative "support/stream_trial"

flags = Bench::Flags.parse(
  "Streams on one worker of the Rails example, beside Puma and Falcon.",
  rounds: [3, "Measurements of each server"], live: [500, "Live streams, each with an event a second"],
  threadless: [10_000, "Streams that one request feeds"], seconds: [8, "Length of each series of pages"],
  limit: [512, "stream_limit"], warmup: [1500, "Pages before any is timed"], cpus: ["0", "CPUs for the server"]
)

def target(...) = Bench::Target.new(...)

def trial(name, options, flags, measurement)
  config = "threads 3, 3\n#{"stream_limit #{flags.limit}" if name == "oncilla"}"
  (name == "falcon" ? Bench::Falcon : Bench::Server).run(name, **options, config:, cpus: flags.cpus) do |server|
    trial = Bench::StreamTrial.new(server, flags)
    trial.public_send(measurement)
  ensure
    trial&.close
    server.processes.kill # A stop would wait for the streams.
  end
end

Bench.main do
  Bench.allow_descriptors([flags.threadless, 10 * flags.limit].max + 200)
  Bench::RailsExample.prepare(gemfile: File.join(Bench::ROOT, "gemfiles/falcon.gemfile")) do |rails, version|
    options = rails.merge(rackup: Bench.app("streams"))
    measure = lambda do |measurement, names, rounds|
      Bench::Samples.interleave_many(names, rounds:) { |name| trial(name, options, flags, measurement) }
    end
    opened = measure.call(:opened_in_time, Bench::Server::NAMES, 1)
    puts Bench::Report.new("Streams on #{version}", flags).add("Live streams open after 3 s", opened[:opened]), ""

    all = [*%i[live threadless].map { measure.call(_1, %w[oncilla falcon], flags.rounds) },
           measure.call(:overflow, %w[oncilla], 1)].reduce(:merge)
    {
      seconds: ["Seconds to open the Live streams", target(:median, :<=, 3)],
      kib: ["KiB for each", target(:median, :<=, 100)], alone: ["A page's p99 with none, ms"],
      beside: ["The same beside them", target(:ratio, :<=, 1)], slowdown: ["Its growth", target(:median, :<=, 3)],
      threadless_kib: ["KiB for a stream with no thread", target(:median, :<=, 4)],
      broadcast: ["A broadcast to all of them, ms", target(:ratio, :<=, 1)],
      grown: ["Ten times the limit: KiB for each stream within it", target(:max, :<=, 150)],
      health: ["Slowest health check, ms", target(:max, :<=, 1000)],
      named: ["The log names the setting", target(:max, :==, 1)],
      threads: ["After all have left: more threads", target(:max, :<=, 0)],
      descriptors: ["More sockets", target(:max, :<=, 0)], memory: ["Memory, to before", target(:max, :<=, 1.1)]
    }.reduce(Bench::Report.new("Streams on #{version}", flags, peer: "falcon")) do |report, (key, (label, goal))|
      report.add(label, all.fetch(key), goal)
    end
  end
end
