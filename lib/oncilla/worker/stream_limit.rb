# frozen_string_literal: true

require_relative "../os/cgroup"

module Oncilla
  module Worker
    # Lowers `stream_limit` so that the streams of all workers take half of the threads that the system allows at most.
    # @api private
    module StreamLimit
      # A Live action has a thread of its own.
      THREADS_EACH = 2

      def self.apply(settings, cgroup: Cgroup.new)
        tasks = [cgroup.task_limit, Process.getrlimit(:NPROC).first].compact.min.to_i
        room = tasks / 2 / THREADS_EACH / [settings.workers, 1].max
        room < settings.stream_limit ? settings.with(:stream_limit, room) : settings
      end
    end
  end
end
