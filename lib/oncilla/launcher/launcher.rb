# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../config/thread_ceiling"
require_relative "../control/access"
require_relative "../control/stats"
require_relative "../logging/log"
require_relative "../os/inbox"
require_relative "../restart/exec_state"
require_relative "debugging"
require_relative "events"
require_relative "log_writer"

module Oncilla
  # Boots a server from its settings, and runs it until it is told to stop. It runs once.
  # On the main thread it handles signals. On any other it leaves them alone, and `stop` ends it.
  class Launcher
    attr_reader :settings

    # The arguments are those that the process was started with.
    # @api private
    attr_reader :argv, :log

    # What plugins subscribe to, and where they write.
    attr_reader :events, :log_writer

    # The parts that plugins reach before the boot has started them: events to act on, figures, and the control
    # app's address and token.
    # @api private
    attr_reader :inbox, :live_stats, :control_access

    # Whether a master has executed this program, and left its workers serving.
    # @api private
    def self.inherits_workers? = Restart::ExecState.peek(ENV).workers.any?

    # The host's pidfile is one that `rails server` or `rackup` has written.
    def initialize(settings, argv: [], log: Log.new, host_pidfile: nil)
      @settings = Debugging.allow_for(settings, log:)
      @argv = argv.dup.freeze
      @log = log.configured(settings)
      @host_pidfile = host_pidfile
      @inbox = Inbox.new
      @events = Events.new(@log)
      @log_writer = LogWriter.new(@log, debug: settings.debug)
      @live_stats = Control::Stats.new(settings)
      @control_access = Control::Access.new(settings, former: Restart::ExecState.peek(ENV).access)
    end

    # Returns once the server has stopped. Raises BootError if it cannot start,
    # and SignalException after a TERM unless `raise_exception_on_sigterm` is off.
    # Given the failure of a restart's config, it loads no application and keeps the inherited workers.
    def run(failure: nil)
      # Bundler requires this gem in consoles and job runners too, and those need no native core.
      require_relative "boot"
      cause = Boot.new(self, host_pidfile: @host_pidfile, config_error: failure).run
      end_by_term if cause == :terminate && settings.raise_exception_on_sigterm
    ensure
      @inbox.close
      @log.close
    end

    # The settings under Puma's keys, for plugins. Changing them changes nothing.
    def options
      @options ||= settings.puma_options.merge(
        max_threads: thread_ceiling.threads, control_url: control_access.bind&.to_s,
        control_auth_token: control_access.token
      )
    end

    # A server resolves the ceiling when it has the application and its pools. Until then this is an estimate.
    # @api private
    def thread_ceiling = @thread_ceiling ||= Config::ThreadCeiling.new(settings, pools: []).summary

    # @api private
    def thread_ceiling=(summary)
      @thread_ceiling = summary
      options[:max_threads] = summary.threads
    end

    # Asks for a graceful stop, and returns at once. Safe in any thread and in a trap.
    def stop = @inbox.post(:stop)

    # Asks for a stop that waits for no request, as QUIT does, and returns at once.
    def halt = @inbox.post(:halt)

    # The server's figures in Puma's shape, with Symbols as keys. See docs/control.md.
    def stats = @live_stats.to_h

    # Asks for a restart, as USR2 does, and returns at once.
    def restart = @inbox.post(:restart)

    # Asks for a restart, as USR1 does, and returns at once.
    def phased_restart = @inbox.post(:phased_restart)

    private

    # The kernel does not let a signal end a container's first process, and Ruby would then exit with 1.
    def end_by_term
      Process.pid == 1 ? exit(128 + Signal.list.fetch("TERM")) : raise(SignalException, "TERM")
    end
  end
end
