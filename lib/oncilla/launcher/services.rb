# frozen_string_literal: true

module Oncilla
  class Launcher
    # Takes a list of services through their steps: in its order to bring them up, and in reverse to take them down.
    # Single mode, a master and a restart's trial all use the one list that Boot makes.
    # @api private
    class Services
      # The keywords name the phases of a boot, in order.
      def initialize(**phases)
        @phases = phases
        @all = phases.values.flatten
      end

      def check = @all.each(&:check)

      def start(phase) = @phases.fetch(phase).each(&:start)

      def stopping = @all.each(&:stopping)

      # One that raises does not keep the others running.
      def stop(services = @all)
        services.last&.stop
      ensure
        stop(services.take(services.size - 1)) if services.size > 1
      end

      def save(state) = state.tap { @all.each { |service| service.save(state) } }

      # The block returns only if there is no exec.
      def around_exec
        @all.reverse_each(&:before_exec)
        yield
      ensure
        @all.each(&:cancel_exec)
      end

      def after_fork = @all.each(&:after_fork)
    end
  end
end
