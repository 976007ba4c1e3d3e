# frozen_string_literal: true

# Target: half an hour of mixed traffic on the forum, with every feature on and a restart each minute, has no wrong byte
# and no unexplained failure, leaves nothing over, and keeps memory, descriptors and threads flat.

require_relative "support/bench"
require_relative "real_app/forum"
require_relative "real_app/traffic"
require_relative "soak/trial"

NONE = Bench::Target.new(:median, :==, 0)

flags = Bench::Flags.parse(
  "What goes wrong, or grows, under pages, uploads, streams, WebSockets, HTTP/2, the cache, reforks and restarts.",
  seconds: [1800, "Length of the traffic"], workers: [2, "Workers"],
  pace: [1, "Small requests a second, in units of 27"],
  restart_every: [60, "Seconds between restarts. With --seconds or more, the first workers serve throughout"],
  output: [File.join(Bench::ROOT, "tmp/soak"), "Folder for the logs and readings"]
)

Bench.main do
  k6 = Bench::K6.version
  Bench::RealApp::Forum.prepare do |forum|
    env = forum.server_options(checkout: Bench::ROOT, pool: 16).fetch(:env).merge("FORUM" => Bench::RealApp::Forum::APP)
    pages = Bench::RealApp::Traffic.new(forum.pages).flood(2000, seed: 1).map { |_, request| request.to_h }
    app = { rackup: File.join(__dir__, "soak/forum.ru"), env:, pages: }
    result = Bench::Soak::Trial.new(app, **flags.to_h.except(:output)).run(evidence: flags.output)
    report = Bench::Report.new("A soak of #{forum.title}, with #{k6}", flags)
    result.counts.each { |label, count| report.add(label, { "oncilla" => Bench::Samples.new([count]) }) }
    result.findings.each do |label, findings|
      findings.tally.first(50).each { |finding, times| warn "#{label}: #{finding}#{" (#{times})" if times > 1}" }
      report.add(label, { "oncilla" => Bench::Samples.new([findings.size]) }, NONE)
    end
    result.gauges.add_to(report)
  end
end
