# frozen_string_literal: true

# Target: reforked workers take two thirds of Puma's memory and no more than Pitchfork's, and a deploy with a warm-up
# is nearly as fast in its first requests as later.

require_relative "support/bench"
require_relative "real_app/forum"
require_relative "real_app/warmth_trial"

flags = Bench::Flags.parse(
  "Memory of a cluster on the Thredded forum, and the latency of its first requests.",
  parts: ["memory,first_requests", "Parts to run, separated by commas", /\A(?:(?:memory|first_requests)(?:,|\z))+\z/],
  workers: [4, "Workers of each server"], requests: [5000, "Requests before memory is read"],
  refork_after: ["100, 500", "For Oncilla and Pitchfork alike"], first: [200, "Requests that count as the first"],
  budget: [60, "warm_up_budget"], oncilla_config: ["", "More settings for each Oncilla"]
)
$stdout.sync = true

Bench.main do
  Bench::RealApp::Forum.prepare do |forum|
    Bench::Report.new("#{forum.title} on #{flags.workers} workers", flags, peer: "peer").tap do |report|
      Bench::RealApp::WarmthTrial.new(forum, flags).add_to(report)
    end
  end
end
