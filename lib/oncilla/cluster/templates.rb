# frozen_string_literal: true

require_relative "template"

module Oncilla
  module Cluster
    # Decides what workers fork from. A release's first template comes from `warm_up`, and each later one is a worker
    # that has served `refork_after` requests and retired. Without one, workers fork from the master.
    # @api private
    class Templates
      def initialize(spawner, settings:, log:, clock:)
        @spawner = spawner
        @settings = settings
        @log = log
        @clock = clock
        @all = []
        renew
      end

      def current = @all.find(&:ready?)

      def empty? = @all.empty?

      # Starts again, for a new release.
      def renew
        discard
        @thresholds = @settings.refork_thresholds.to_a.dup
        @wants_warm_up = @settings.warm_up.any? && @spawner.templates?
      end

      def discard
        @candidate&.then { |worker| worker.handle.channel.close }
        @candidate = @warming = nil
        @wants_warm_up = @promoted = @requested = false
        @all.each(&:dismiss)
      end

      def kill = @all.each { |template| template.handle.kill }

      def reopen_logs = @all.each(&:reopen_logs)

      def warming_up? = @wants_warm_up || @warming&.preparing? || false

      def warm_up(check:)
        return unless @wants_warm_up

        @wants_warm_up = false
        @warming = add(@spawner.spawn_template(check:))
      rescue SystemCallError => e
        @log.warn("The template could not be started: #{e.message}")
      end

      # Asks for the busiest worker to become the template, whatever it has served.
      def request = @requested = true

      # Call it only while every worker serves. Returns the one to retire for a template, if any.
      def choose(workers)
        return unless seeking?

        @candidate = nil # Its successor has failed to boot.
        busiest = workers.select { |worker| suits?(worker.handle) }.max_by { |worker| worker.handle.requests }
        return unless busiest && due?(busiest.handle)

        @requested ? @requested = false : @thresholds.shift
        nominate(busiest)
      end

      # Before a worker is retired.
      def promote(worker) = (@promoted = worker.handle.channel.write("promote") if worker.equal?(@candidate))

      # Returns the worker that has just finished its requests, and is now a template.
      def take_drained
        worker = (@candidate if @promoted) or return
        drained = worker.handle.channel.read == ["drained"]
        return unless drained || worker.handle.ended?

        @candidate = nil
        @promoted = false
        return unless drained && worker.handle.channel.write("go")

        add(@spawner.free_slot(worker.handle))
        worker
      end

      # Returns whether the workers should now be replaced.
      def observe # rubocop:disable Naming/PredicateMethod
        fresh = @all.select(&:observe).last
        ended, @all = @all.partition { |template| template.phase == :leaving && template.handle.ended? }
        ended.each { |template| @spawner.reap(template.handle) }
        return false unless fresh

        @log.info("#{fresh} is ready, and workers fork from it")
        (@all - [fresh]).each(&:dismiss)
        !fresh.equal?(@warming)
      end

      private

      def add(handle) = Template.new(handle, settings: @settings, log: @log, clock: @clock).tap { @all << _1 }

      # A worker of the former program has no channel.
      def suits?(handle) = !handle.channel.nil? && handle.overdue.zero?

      def seeking? = !@promoted && @all.none?(&:preparing?) && (@requested || @thresholds.any?)

      def due?(handle) = @requested || handle.requests >= @thresholds.fetch(0)

      def nominate(worker)
        unless @spawner.room_for?(worker.handle.memory)
          @log.warn("The cgroup's memory limit has no room for a template, so #{worker} goes on serving")
          return
        end
        @log.info("#{worker} has served #{worker.handle.requests} requests, and is to become the template")
        @candidate = worker
      end
    end
  end
end
