# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../version"
require_relative "../worker/pool_stats"

module Oncilla
  module Control
    # A server's figures, under the keys that tools written for Puma read.
    # @api private
    class Stats
      # The release whose keys these are.
      PUMA_VERSION = "8.0.2"

      def initialize(settings)
        @started_at = Clock.now
        @blank = settings.cluster? ? cluster(0, []) : {}
        @pid = @source = @gauges = nil
      end

      # Each of these two reports on its subject for the length of the block.
      def of_slot(shared_state, slot, &)
        pool = Worker::PoolStats.new(shared_state, slot)
        reading(-> { pool.to_h }, -> { [shared_state.stats(slot)] }, &)
      end

      def of_cluster(shared_state, supervisor, &)
        source = -> { cluster(supervisor.generation, supervisor.workers.map { worker_status(shared_state, _1) }) }
        slots = -> { supervisor.workers.select(&:serving?).filter_map { |worker| worker.handle.slot } }
        reading(source, -> { slots.call.map { |slot| shared_state.stats(slot) } }, &)
      end

      # A forked process knows of no workers, as in Puma.
      def to_h
        figures = current(@source) || @blank
        { started_at: time(@started_at) }.merge(figures, versions:)
      end

      # The scoreboard's own figures for each serving worker. Reading them resets no peak.
      def gauges = current(@gauges) || []

      private

      def current(reader)
        reader&.call if Process.pid == @pid
      rescue IOError
        nil # The server has just stopped, and closed its scoreboard.
      end

      def reading(source, gauges)
        @pid = Process.pid
        @source = source
        @gauges = gauges
        yield
      ensure
        @source = @gauges = nil
      end

      def cluster(phase, workers)
        { workers: workers.size, phase:, booted_workers: workers.count { |each| each[:booted] },
          old_workers: workers.count { |each| each[:phase] != phase }, worker_status: workers.freeze }
      end

      def worker_status(shared_state, worker)
        handle = worker.handle
        slot = handle.slot unless handle.never_served?
        { started_at: time(worker.started_at), pid: handle.pid, index: handle.index, phase: worker.generation,
          booted: !handle.never_served?, last_checkin: time(Clock.now - handle.since_check_in),
          last_status: slot ? Worker::PoolStats.new(shared_state, slot, handle.earlier_requests).to_h : {} }
      end

      def versions
        { puma: PUMA_VERSION, ruby: { engine: RUBY_ENGINE, version: RUBY_VERSION, patchlevel: RUBY_PATCHLEVEL },
          oncilla: VERSION }
      end

      # The wall clock at a moment of the monotonic one.
      def time(moment) = (Time.now - (Clock.now - moment)).utc.strftime("%FT%TZ")
    end
  end
end
