# frozen_string_literal: true

require_relative "affinity"
require_relative "player"

module Bench
  module RealApp
    # Servers that stay up together, all idle but the one whose turn it is.
    class Fleet
      # Enough to keep two workers of five threads busy.
      CLIENTS = 12

      # Yields the booted servers, and stops them.
      def self.run(subjects, forum:, workers:, flags:, servers: {}, &block)
        cpus = workers.zero? ? flags.server_cpus : flags.cluster_cpus
        subject = subjects[servers.size] or return yield new(servers, cpus, flags)

        warn "Booting #{subject}#{" with #{workers} workers" unless workers.zero?}"
        config = [subject.config, *(flags.oncilla_config if subject.own?)].join("\n")
        options = forum.server_options(checkout: subject.checkout, pool: subject.pool)
        Server.run(subject.server, **options, config:, workers:, cpus:) do |server|
          run(subjects, forum:, workers:, flags:, servers: servers.merge(subject => server), &block)
        end
      end

      def initialize(servers, cpus, flags)
        @servers = servers
        @cpus = cpus
        @flags = flags
      end

      def subjects = @servers.keys

      def [](subject) = @servers.fetch(subject)

      # Gives every server the same requests. Nothing is timed, so they all run at once, on the cluster's CPUs.
      def warm_up(schedule)
        warn "Warming up with #{schedule.size} requests each"
        pin(@flags.cluster_cpus)
        threads = subjects.map { |subject| Thread.new { play(subject, schedule, clients: CLIENTS) } }
        threads.each { |thread| thread.report_on_exception = false }.each(&:join)
        pin(@cpus)
      end

      # The better Puma's requests a second. Oncilla gets the same requests, so that all stay equally warm.
      def capacity(schedule)
        rates = subjects.to_h { |subject| [subject, schedule.size / play(subject, schedule, clients: CLIENTS).seconds] }
        warn "Requests a second: #{rates.map { |subject, rate| "#{subject} #{rate.round(1)}" }.join(", ")}"
        rates.select { |subject, _| subject.puma? }.values.max
      end

      def play(subject, schedule, clients: nil)
        result = Player.new(self[subject].port, schedule, clients:).play
        faults = result.outcomes.filter_map(&:fault)
        warn "#{subject}: #{faults.size} wrong responses. #{faults.first}" if faults.any?
        result
      rescue Error => e
        raise Error, "#{subject}: #{e.message}. Its log ends:\n#{self[subject].log.lines.last(20).join}"
      end

      private

      def pin(cpus)
        @servers.each_value { |server| Affinity.set(server.pid, cpus) } unless @cpus == @flags.cluster_cpus
      end
    end
  end
end
