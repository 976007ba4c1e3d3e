# frozen_string_literal: true

module Oncilla
  # Closes the server's descriptors in a child that the application forks. A child that kept a listener
  # would hold the port after the server had stopped, and clients would wait on it for nobody.
  # @api private
  module ForkGuard
    # Prepended to Process, which sends every fork that runs Ruby code through `_fork`.
    module Hook
      def _fork = super.tap { |pid| ForkGuard.forked if pid.zero? }
    end

    @guarded = []

    # Takes whatever responds to `close`, and returns it.
    def self.add(resource)
      Process.singleton_class.prepend(Hook)
      @guarded << resource
      resource
    end

    def self.delete(resource) = @guarded.delete(resource)

    # Forks a child that keeps everything. The children of that child do not.
    def self.fork_worker(&)
      Thread.current[:oncilla_forking_worker] = true
      fork(&)
    ensure
      Thread.current[:oncilla_forking_worker] = nil
    end

    def self.forked
      @guarded.each(&:close).clear unless Thread.current[:oncilla_forking_worker]
      Thread.current[:oncilla_forking_worker] = nil
    end
  end
end
