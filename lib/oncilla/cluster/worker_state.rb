# frozen_string_literal: true

module Oncilla
  module Cluster
    # One worker as the supervisor sees it. Its phase only moves on: :booting, :serving, :leaving, :killed.
    # @api private
    class WorkerState
      attr_reader :handle, :phase, :started_at

      # How many restarts of the workers came before its start.
      attr_reader :generation

      # The first resident size that it reported, or 0.
      attr_reader :boot_memory

      # An outdated worker runs code or settings that a restart is replacing.
      attr_writer :outdated

      def initialize(handle, now, generation = 0)
        @generation = generation
        @handle = handle
        @phase = :booting
        @started_at = @entered_at = now
        @outdated = false
        @boot_memory = 0
      end

      def index = handle.index

      def note_memory = (@boot_memory = handle.memory if @boot_memory.zero?)

      def enter(phase, now)
        @phase = phase
        @entered_at = now
      end

      def time_in_phase(now) = now - @entered_at

      def booting? = phase == :booting

      def serving? = phase == :serving

      # Whether it fills its index, or is about to.
      def active? = booting? || serving?

      def outdated? = @outdated

      def to_s = "Worker #{index} (pid #{handle.pid})"
    end
  end
end
