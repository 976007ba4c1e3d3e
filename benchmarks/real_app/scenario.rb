# frozen_string_literal: true

module Bench
  module RealApp
    # A load with its targets, which are ratios to the better Puma.
    #
    # share::   of Puma's capacity that arrives in an open loop; nil saturates the server in a closed one
    # threads:: Oncilla's setting
    # page::    the kind of page that gives the only request, or nil for the whole mix
    Scenario = Struct.new(:name, :share, :threads, :workers, :page, :targets, keyword_init: true) do
      def self.define(name, share: 0.7, threads: 3, workers: 0, page: nil, **targets)
        new(name:, share:, threads:, workers:, page:, targets:)
      end

      # Scenarios with equal loads share their rounds.
      def load = [share, page]
    end

    Scenario::CLIENTS = 60
    # In the order of running. Saturation swells a server, so it comes after the others that use the same.
    Scenario::ALL = [
      Scenario.define("stock", mean: 0.55, p90: 0.55, p99: 1.1),
      Scenario.define("auto", threads: :auto, mean: 0.55, p90: 0.55, p99: 1.1),
      Scenario.define("quiet", share: 0.3, mean: 1.05, p50: 1.05, p90: 1.05, p99: 1.05),
      Scenario.define("alike", page: :short_topic, mean: 1.05, p50: 1.05, p90: 1.05, p99: 1.05),
      Scenario.define("saturated", share: nil, rate: 1.0, max: 2.5, megabytes: 1.1),
      Scenario.define("saturated_auto", share: nil, threads: :auto, rate: 1.0, max: 2.5, megabytes: 1.1),
      Scenario.define("workers", workers: 2, mean: 0.6, p99: 1.1)
    ].to_h { |scenario| [scenario.name, scenario] }.freeze
  end
end
