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
        @pid = @source = @vitals = nil
      end

      # Each of these two reports on its subject for the length of the block.
      def of_slot(board, slot, &)
        pool = Worker::PoolStats.new(board, slot)
        reading(-> { pool.to_h }, -> { [board.stats(slot)] }, &)
      end

      def of_cluster(board, supervisor, &)
        source = -> { cluster(supervisor.generation, supervisor.members.map { |member| worker(board, member) }) }
        slots = -> { supervisor.members.select(&:serving?).filter_map { |member| member.child.slot } }
        reading(source, -> { slots.call.map { |slot| board.stats(slot) } }, &)
      end

      # A forked process knows of no workers, as in Puma.
      def to_h
        figures = current(@source) || @blank
        { started_at: time(@started_at) }.merge(figures, versions:)
      end

      # The scoreboard's own figures for each serving worker. Reading them resets no peak.
      def vitals = current(@vitals) || []

      private

      def current(reader)
        reader&.call if Process.pid == @pid
      rescue IOError
        nil # The server has just stopped, and closed its scoreboard.
      end

      def reading(source, vitals)
        @pid = Process.pid
        @source = source
        @vitals = vitals
        yield
      ensure
        @source = @vitals = nil
      end

      def cluster(phase, workers)
        { workers: workers.size, phase:, booted_workers: workers.count { |each| each[:booted] },
          old_workers: workers.count { |each| each[:phase] != phase }, worker_status: workers.freeze }
      end

      def worker(board, member)
        child = member.child
        slot = child.slot unless child.never_served?
        { started_at: time(member.started_at), pid: child.pid, index: child.index, phase: member.generation,
          booted: !child.never_served?, last_checkin: time(Clock.now - child.silence),
          last_status: slot ? Worker::PoolStats.new(board, slot, child.earlier_requests).to_h : {} }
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
