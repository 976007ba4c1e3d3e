# frozen_string_literal: true

require_relative "../base/native"
require_relative "../base/system_error"
require_relative "../control/metrics_server"
require_relative "../control/server"
require_relative "../control/top_sockets"
require_relative "../listen/bind_keys"
require_relative "../listen/listeners"
require_relative "../logging/backtraces"
require_relative "../logging/gvl_folder"
require_relative "../logging/log_files"
require_relative "../os/fork_guard"
require_relative "../os/orphans"
require_relative "../os/pidfiles"
require_relative "../os/signals"
require_relative "../plugins/plugins"
require_relative "../restart/exec_state"
require_relative "../restart/hot_restart"
require_relative "../restart/restart_command"
require_relative "../systemd/notifier"
require_relative "../systemd/socket_activation"
require_relative "app_loader"
require_relative "master"
require_relative "single"
require_relative "stage"
require_relative "warnings"

module Oncilla
  class Launcher
    # The order of a boot: directory, probes, logs, application, listeners, pidfile, and one of the two modes.
    # @api private
    class Boot
      STOP_SIGNALS = { "TERM" => :terminate, "INT" => :interrupt, "HUP" => :stop, "QUIT" => :halt }.freeze
      SIGNALS = { "USR1" => :phased_restart, "USR2" => :restart, Backtraces::SIGNAL => :backtraces }.freeze
      CLUSTER_SIGNALS = SIGNALS.merge("TTIN" => :grow, "TTOU" => :shrink).freeze

      def initialize(launcher, inbox:, stats:, host_pidfile:)
        @launcher = launcher
        @settings = launcher.settings
        @log = launcher.log
        @plugins = Plugins.new(launcher)
        @inbox = inbox
        @stats = stats
        @host_pidfile = host_pidfile && File.expand_path(host_pidfile)
        @exec_state = Restart::ExecState.take(ENV)
        @control = Control::Server.new(launcher, inbox:, stats:, inherited: @exec_state.controls)
        @notifier = Systemd::Notifier.new(ENV, stats:, log: @log, restarted: @exec_state.restart?)
        @orphans = Orphans.new(@exec_state)
        @command = Restart::RestartCommand.new(@settings, argv: launcher.argv, home: @exec_state.home)
        @log_files = LogFiles.new(@settings, directory: @command.directory, log: @log)
      end

      # Returns the event that stopped the server. After a failure, it only looks after the inherited workers.
      def run(failure: nil)
        @exec_state.listeners.concat(Systemd::SocketActivation.take(ENV, @exec_state))
        prepare_process
        run_trial if @exec_state.trial?
        (@signals = Signals.new(@inbox, signals, optional: (signals["HUP"] == :stop ? ["HUP"] : []))).trapping do
          probing(failure ? Listen::BindKeys.binds_of(@exec_state.probes) : metrics_binds) do
            @notifier.watching do
              @plugins.keeping { failure ? keep_old_workers(failure, configured: false) : load_and_serve }
            end
          end
        end
      ensure
        @log_files.close
      end

      private

      def signals
        usual = @settings.cluster? || @exec_state.workers.any? ? CLUSTER_SIGNALS : SIGNALS
        usual = usual.except("USR2") if @settings.skip_sigusr2
        STOP_SIGNALS.merge(usual, @log_files.any? ? { "HUP" => :reopen } : {})
      end

      def own_binds = Systemd::SocketActivation.binds(@settings, @exec_state.listeners)

      def certificates = @certificates ||= Listen::Certificates.new(own_binds)

      def metrics_binds = (bind = @settings.metrics) ? [bind] : []

      def probing(binds, &block)
        @shared_state = inherited_shared_state || Native::SharedState.create
        ForkGuard.guarding(@shared_state) do
          Control::MetricsServer.listening(binds, inherited: @exec_state.probes) do |listeners|
            @probes = Control::MetricsServer.new(listeners, shared_state: @shared_state, settings: @settings, log: @log)
            @top_sockets = Control::TopSockets.new(@settings, shared_state: @shared_state, log: @log)
            @top_sockets.showing_server { @probes.answering(&block) }
          end
        end
      ensure
        @shared_state&.close
      end

      # Another release's scoreboard may have another layout. Its workers then have no slot on this one.
      def inherited_shared_state
        return if @exec_state.shared_state.empty?

        attached = Native::SharedState.attach(@exec_state.shared_state)
        @exec_state.shared_state.each { |number| IO.for_fd(number).close }
        @exec_state.workers.each { |worker| worker.slot = nil } unless attached
        attached
      end

      def prepare_process
        @exec_state.descriptors.each { |number| IO.for_fd(number, autoclose: false).close_on_exec = true }
        # Lines that an application prints must reach a pipe or a file when they are written.
        $stdout.sync = $stderr.sync = true if @settings.sync_output
        ENV["RACK_ENV"] = @settings.environment
        @settings.directory&.then { |directory| Dir.chdir(directory) }
      rescue SystemCallError => e
        raise BootError, "#{@settings.source(:directory)}: cannot enter the directory #{@settings.directory}: " \
                         "#{SystemError.reason(e)}. Check the path."
      end

      # No at_exit block runs, since those belong to a server that has served.
      def run_trial
        @log_files.check
        GvlFolder.prepare(@settings)
        Control::MetricsServer.listening(metrics_binds, inherited: @exec_state.probes) { nil }
        @plugins.attach
        AppLoader.new(@settings).load
        certificates.load
        Listen::Listeners.open(own_binds, inherited: @exec_state.listeners) { nil }
        @control.check
        Pidfiles.new([@settings.pidfile]).check
        exit!(Restart::ExecState::TRIAL_PASSED)
      end

      # Until the application has loaded there is nothing to finish, so a signal to stop raises. Its traps are set
      # already, since one of the application's own may call the handler that it replaces.
      def load_and_serve
        app = @signals.raising(signals.select { |_, event| Inbox::STOPS.include?(event) }.keys) { load_release }
      rescue BootError, SignalException, SystemExit => e
        return keep_old_workers(e) if @exec_state.workers.any?

        pidfiles.clear if @exec_state.restart?
        raise
      else
        @inbox.post(:restart) if outdated?
        Systemd::SocketActivation.warnings(own_binds, @exec_state.listeners).each { |warning| @log.warn(warning) }
        staging(own_binds) { |stage| serve(app, stage) }
      end

      def serve(app, stage)
        @settings.cluster? ? Master.new(app, stage).run : Worker::PumaFrame.around { Single.new(app, stage).run }
      end

      # Returns the application, unless each worker loads its own. It may load the gem that gives a certificate.
      def load_release
        open_logs
        Warnings.new(@settings).to_a.each { |warning| @log.warn(warning) }
        ForkGuard.guarding(@exec_state) { @plugins.start(restarted: @exec_state.restart?) }
        app = load_app if @settings.preload? || !@settings.cluster?
        certificates.load
        app
      end

      def open_logs
        @log_files.open(first_start: !@exec_state.restart?)
        GvlFolder.prepare(@settings)
      end

      # Whether a later deploy has overtaken the restart that started this program.
      def outdated? = @exec_state.again? || (@exec_state.restart? && @command.superseded?)

      # While a master loads, nobody supervises the workers that it has inherited, so then there is a deadline.
      def load_app
        ForkGuard.guarding(@exec_state) do
          AppLoader.new(@settings).load(timeout: (@settings.worker_boot_timeout if @exec_state.workers.any?))
        end
      end

      # The release passed its trial and then failed, or a signal cut its boot short. The old workers still serve.
      def keep_old_workers(error, configured: true)
        if error.is_a?(SignalException)
          @inbox.post(STOP_SIGNALS.fetch(Signal.signame(error.signo), :stop))
        else
          error.is_a?(Error) ? @log.failure(error) : @log.exception(error, "the boot")
          @log.error("Restart failed: the release does not boot. The old workers keep serving.")
        end
        @control.keep_former unless configured
        staging(Listen::BindKeys.binds_of(@exec_state.listeners)) { |stage| Master.new(nil, stage).keep_workers(configured:) }
      end

      def staging(binds)
        # As in Puma, an application's trap wins, except for the signals that a master needs.
        Signals.new(@inbox, @settings.cluster? ? signals.slice("TERM", "INT", "TTIN", "TTOU") : {}).trapping do
          Listen::Listeners.open(binds, inherited: @exec_state.listeners, certificates:) do |listeners|
            stage = build_stage(listeners)
            stage.open { yield stage }
          end
        end
      end

      def build_stage(listeners)
        restart = Restart::HotRestart.new(@command, listeners:, probes: @probes, orphans: @orphans, settings: @settings,
                                           control: @control, notifier: @notifier,
                                           log: @log, log_files: @log_files, host_pidfile: @host_pidfile)
        Stage.new(launcher: @launcher,
                  settings: @settings, log: @log, log_files: @log_files, inbox: @inbox, exec_state: @exec_state,
                  listeners:, probes: @probes, restart:, pidfiles:, shared_state: @shared_state, orphans: @orphans, top_sockets: @top_sockets,
                  stats: @stats, plugins: @plugins, control: @control, notifier: @notifier)
      end

      def pidfiles = Pidfiles.new([@settings.pidfile, @host_pidfile])
    end
  end
end
