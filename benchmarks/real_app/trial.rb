# frozen_string_literal: true

require_relative "comparison"
require_relative "fleet"
require_relative "scenario"
require_relative "subject"
require_relative "tally"
require_relative "traffic"

module Bench
  module RealApp
    # Takes one fleet of servers through scenarios that have the same number of workers.
    class Trial
      def initialize(forum, scenarios, flags)
        @forum = forum
        @scenarios = scenarios
        @flags = flags
        @workers = scenarios.first.workers
        @processes = [@workers, 1].max
        @traffic = Hash.new { |known, page| known[page] = Traffic.of(forum.pages, page) }
        @capacities = {}
      end

      # Prints a table after each load, and adds a row for each target.
      def add_to(report)
        Fleet.run(subjects(@scenarios), forum: @forum, workers: @workers, flags: @flags) do |fleet|
          @fleet = fleet
          fleet.warm_up(@traffic[nil].flood(@flags.warmup * @processes, seed: 0))
          @scenarios.group_by(&:load).each_value do |scenarios|
            comparison = Comparison.new(measure(scenarios.first, subjects(scenarios)))
            puts "", heading(scenarios), "", comparison, ""
            scenarios.each { |scenario| comparison.add_to(report, scenario) }
          end
        end
      end

      private

      def subjects(scenarios)
        checkouts = [ROOT, *(File.expand_path(@flags.other) unless @flags.other.empty?)]
        Subject.pumas + scenarios.map(&:threads).uniq.product(checkouts).map { Subject.new("oncilla", *_1) }
      end

      def capacity(page)
        @capacities[page] ||= @fleet.capacity(@traffic[page].flood(@flags.calibration * @processes, seed: 0))
      end

      def heading(scenarios)
        share, page = scenarios.first.load
        load = share ? "#{(share * 100).round}% of #{capacity(page).round(1)} a second" : "#{Scenario::CLIENTS} clients"
        "#{scenarios.map(&:name).join(" and ")}: #{load}. Milliseconds, and the ratio to the better Puma."
      end

      # Returns subject => Tally. Each round has a schedule of its own, and another server goes first.
      def measure(scenario, subjects)
        tallies = subjects.to_h { |subject| [subject, Tally.new] }
        @flags.rounds.times do |round|
          schedule = schedule(scenario, (@flags.seed * 1000) + round)
          subjects.rotate(round).each do |subject|
            result, bytes = scenario.share ? arrive(subject, schedule) : saturate(subject, schedule)
            tallies.fetch(subject).add(result, bytes)
            warn "Round #{round + 1} of #{@flags.rounds}, #{subject}: mean #{result.mean.round(1)}"
          end
        end
        tallies
      end

      def schedule(scenario, seed)
        share, page = scenario.load
        return @traffic[page].flood(capacity(page) * @flags.seconds, seed:) unless share

        @traffic[page].poisson(rate: share * capacity(page), seconds: @flags.seconds, seed:)
      end

      def arrive(subject, schedule) = [@fleet.play(subject, schedule), @fleet[subject].processes.pss]

      # Its memory is the peak.
      def saturate(subject, schedule)
        server = @fleet[subject]
        before = server.processes.pss
        result = nil
        growth = server.memory.peak_growth { result = @fleet.play(subject, schedule, clients: Scenario::CLIENTS) }
        [result, before + growth]
      end
    end
  end
end
