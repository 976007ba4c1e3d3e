# frozen_string_literal: true

module Oncilla
  class Launcher
    # A debugger's prompt stops every Ruby thread for as long as a person thinks. To the watchers in C and in the
    # master that is a stuck server, so their limits are lifted wherever such a prompt can open.
    # @api private
    module Debugging
      DEBUGGERS = %w[debug byebug pry].freeze
      ENVIRONMENTS = %w[development test].freeze
      LIFTED = { request_timeout: nil, queue_timeout: nil, stuck_after: nil, worker_timeout: 7 * 24 * 3600 }.freeze

      # A limit from a flag or an ONCILLA_ variable was meant for this very run.
      FOR_THIS_RUN = %i[flag variable].freeze

      class << self
        # Returns the settings to serve with.
        def allow_for(settings, log:, gems: loaded_gems, attended: attended?)
          return settings unless attended && ENVIRONMENTS.include?(settings.environment) && gems.intersect?(DEBUGGERS)

          lifted = LIFTED.reject { |name, _| FOR_THIS_RUN.include?(settings.source_kind(name)) }
          lifted.each { |name, value| explain(settings, name, log) unless value }
          lifted.reduce(settings) { |result, (name, value)| result.with(name, value) }
        end

        private

        # Under foreman there is no terminal, and the prompt opens in `rdbg --attach`.
        def attended? = ENV.key?("RUBY_DEBUG_OPEN") || (!$stdin.closed? && $stdin.tty?)

        def loaded_gems = defined?(Gem) ? Gem.loaded_specs.keys : []

        def explain(settings, name, log)
          return if settings.default?(name) || settings.public_send(name).nil?

          log.warn("#{settings.source(name)}: `#{name}` is off, so that a debugger can hold a request. " \
                   "To try it here, set ONCILLA_#{name.upcase}.")
        end
      end
    end
  end
end
