# frozen_string_literal: true

module Oncilla
  # Tells observers the pid of each child that Ruby starts, on the thread that starts it.
  # `system` and backticks need no hook, since their thread waits until the child has ended.
  # @api private
  module ChildHooks
    # Prepended to Process, which sends every fork that runs Ruby code through `_fork`.
    module Fork
      def _fork = ChildHooks.report(super)
    end

    # Prepended to Process and Kernel.
    module Spawn
      def spawn(...) = ChildHooks.report(super)
    end

    # The same for a `spawn` without a receiver.
    module PrivateSpawn
      private

      def spawn(...) = ChildHooks.report(super)
    end

    # Prepended to IO. With a block, `popen` waits as `system` does.
    module Popen
      def popen(*, **, &block) = super.tap { |pipe| ChildHooks.report(pipe.pid) if pipe && !block }
    end

    @observers = []

    # The block gets each pid from now on. A process without observers has no hooks.
    def self.observe(&observer)
      @observers << observer
      Process.singleton_class.prepend(Fork, Spawn)
      Kernel.singleton_class.prepend(Spawn)
      Kernel.prepend(PrivateSpawn)
      IO.singleton_class.prepend(Popen)
    end

    # Returns the pid, which is 0 in a forked child.
    def self.report(pid) = pid.tap { @observers.each { |observer| observer.call(pid) } if pid.positive? }
  end
end
