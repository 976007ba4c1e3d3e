# frozen_string_literal: true

require_relative "../config/thread_ceiling"

module Oncilla
  module Cluster
    # Tells a master the thread ceiling and database pools of its workers. It cannot look for itself:
    # it may not have loaded the application, and a worker's hooks may change the pools.
    # @api private
    class DatabasePoolReport
      PIPE_CAPACITY = 1 << 16

      def initialize(settings)
        @settings = settings
        @reader, @writer = IO.pipe
      end

      # In a worker, before it serves. A short line is written whole or not at all, and never waits.
      def answer(summary)
        @writer.write_nonblock("#{[Marshal.dump(summary)].pack("m0")}\n", exception: false)
        close
      end

      # In the master, once the workers serve. Should they differ, the one with the most connections counts.
      def result
        text = @reader.read_nonblock(PIPE_CAPACITY, exception: false)
        answers = (text.is_a?(String) ? text : "").split.map { |line| Marshal.load(line.unpack1("m0").to_s) } # rubocop:disable Security/MarshalLoad -- from its own forks
        answers.max_by { |answer| [answer.pools.count(nil), answer.pools.compact.sum] } ||
          Config::ThreadCeiling.new(@settings, pools: []).summary
      end

      def close = [@reader, @writer].each(&:close)
    end
  end
end
