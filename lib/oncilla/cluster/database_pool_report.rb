# frozen_string_literal: true

require_relative "../base/service"

module Oncilla
  module Cluster
    # Tells a master the thread ceiling and database pools of its workers. It cannot look for itself:
    # it may not have loaded the application, and a worker's hooks may change the pools.
    # @api private
    class DatabasePoolReport
      include Service

      PIPE_CAPACITY = 1 << 16

      def start = (@reader, @writer = IO.pipe)

      def stop = [@reader, @writer].compact.each(&:close)

      # In a worker, before it serves. A short line is written whole or not at all, and never waits.
      def write(summary)
        return if @writer.closed? # By the worker that became its template.

        @writer.write_nonblock("#{[Marshal.dump(summary)].pack("m0")}\n", exception: false)
        stop
      end

      # In the master, once the workers serve. Should they differ, the one with the most connections counts.
      def read
        text = @reader.read_nonblock(PIPE_CAPACITY, exception: false)
        answers = (text.is_a?(String) ? text : "").split.map { |line| Marshal.load(line.unpack1("m0").to_s) } # rubocop:disable Security/MarshalLoad -- from its own forks
        answers.max_by { |answer| [answer.pools.count(nil), answer.pools.compact.sum] }
      end
    end
  end
end
