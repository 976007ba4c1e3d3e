# frozen_string_literal: true

require_relative "../base/backtraces"
require_relative "../base/fork_guard"
require_relative "../base/log_files"
require_relative "../base/native"
require_relative "../base/signals"
require_relative "../base/system_error"
require_relative "../worker/gvl_folder"
require_relative "../control/notifier"
require_relative "../control/window"
require_relative "activation"
require_relative "app_loader"
require_relative "bind_keys"
require_relative "cautions"
require_relative "control_port"
require_relative "handover"
require_relative "invocation"
require_relative "listeners"
require_relative "master"
require_relative "orphans"
require_relative "pidfiles"
require_relative "plugins"
require_relative "probes"
require_relative "restart"
require_relative "single"
require_relative "stage"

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
        @handover = Handover.take(ENV)
        @control = ControlPort.new(launcher, inbox:, stats:, inherited: @handover.controls)
        @notifier = Control::Notifier.new(ENV, stats:, log: @log, restarted: @handover.restart?)
        @orphans = Orphans.new(@handover)
        @invocation = Invocation.new(@settings, argv: launcher.argv, home: @handover.home)
        @log_files = LogFiles.new(@settings, directory: @invocation.directory, log: @log)
      end

      # Returns the event that stopped the server. After a failure, it only looks after the inherited workers.
      def run(failure: nil)
        @handover.listeners.concat(Activation.take(ENV, @handover))
        prepare_process
        run_trial if @handover.trial?
        (@signals = Signals.new(@inbox, signals, optional: (signals["HUP"] == :stop ? ["HUP"] : []))).trapping do
          probing(failure ? BindKeys.binds_of(@handover.probes) : metrics_binds) do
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
        usual = @settings.cluster? || @handover.workers.any? ? CLUSTER_SIGNALS : SIGNALS
        usual = usual.except("USR2") if @settings.skip_sigusr2
        STOP_SIGNALS.merge(usual, @log_files.any? ? { "HUP" => :reopen } : {})
      end

      def own_binds = Activation.binds(@settings, @handover.listeners)

      def certificates = @certificates ||= Certificates.new(own_binds)

      def metrics_binds = (bind = @settings.metrics) ? [bind] : []

      def probing(binds, &block)
        @board = inherited_board || Native::SharedState.create
        ForkGuard.guarding(@board) do
          Probes.listening(binds, inherited: @handover.probes) do |listeners|
            @probes = Probes.new(listeners, board: @board, settings: @settings, log: @log)
            @window = Control::Window.new(@settings, board: @board, log: @log)
            @window.showing_server { @probes.answering(&block) }
          end
        end
      ensure
        @board&.close
      end

      # Another release's scoreboard may have another layout. Its workers then have no slot on this one.
      def inherited_board
        return if @handover.board.empty?

        attached = Native::SharedState.attach(@handover.board)
        @handover.board.each { |number| IO.for_fd(number).close }
        @handover.workers.each { |worker| worker.slot = nil } unless attached
        attached
      end

      def prepare_process
        @handover.descriptors.each { |number| IO.for_fd(number, autoclose: false).close_on_exec = true }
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
        Worker::GvlFolder.prepare(@settings)
        Probes.listening(metrics_binds, inherited: @handover.probes) { nil }
        @plugins.attach
        AppLoader.new(@settings).load
        certificates.load
        Listeners.open(own_binds, inherited: @handover.listeners) { nil }
        @control.check
        Pidfiles.new([@settings.pidfile]).check
        exit!(Handover::TRIAL_PASSED)
      end

      # Until the application has loaded there is nothing to finish, so a signal to stop raises. Its traps are set
      # already, since one of the application's own may call the handler that it replaces.
      def load_and_serve
        app = @signals.raising(signals.select { |_, event| STOPS.include?(event) }.keys) { load_release }
      rescue BootError, SignalException, SystemExit => e
        return keep_old_workers(e) if @handover.workers.any?

        pidfiles.clear if @handover.restart?
        raise
      else
        @inbox.post(:restart) if outdated?
        Activation.warnings(own_binds, @handover.listeners).each { |warning| @log.warn(warning) }
        staging(own_binds) { |stage| serve(app, stage) }
      end

      def serve(app, stage)
        @settings.cluster? ? Master.new(app, stage).run : Worker::PumaFrame.around { Single.new(app, stage).run }
      end

      # Returns the application, unless each worker loads its own. It may load the gem that gives a certificate.
      def load_release
        open_logs
        Cautions.new(@settings).to_a.each { |warning| @log.warn(warning) }
        ForkGuard.guarding(@handover) { @plugins.start(restarted: @handover.restart?) }
        app = load_app if @settings.preload? || !@settings.cluster?
        certificates.load
        app
      end

      def open_logs
        @log_files.open(first_start: !@handover.restart?)
        Worker::GvlFolder.prepare(@settings)
      end

      # Whether a later deploy has overtaken the restart that started this program.
      def outdated? = @handover.again? || (@handover.restart? && @invocation.superseded?)

      # While a master loads, nobody supervises the workers that it has inherited, so then there is a deadline.
      def load_app
        ForkGuard.guarding(@handover) do
          AppLoader.new(@settings).load(timeout: (@settings.worker_boot_timeout if @handover.workers.any?))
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
        staging(BindKeys.binds_of(@handover.listeners)) { |stage| Master.new(nil, stage).keep_workers(configured:) }
      end

      def staging(binds)
        # As in Puma, an application's trap wins, except for the signals that a master needs.
        Signals.new(@inbox, @settings.cluster? ? signals.slice("TERM", "INT", "TTIN", "TTOU") : {}).trapping do
          Listeners.open(binds, inherited: @handover.listeners, certificates:) do |listeners|
            stage = build_stage(listeners)
            stage.open { yield stage }
          end
        end
      end

      def build_stage(listeners)
        restart = Restart.new(@invocation, listeners:, probes: @probes, orphans: @orphans, settings: @settings,
                                           control: @control, notifier: @notifier,
                                           log: @log, log_files: @log_files, host_pidfile: @host_pidfile)
        Stage.new(launcher: @launcher,
                  settings: @settings, log: @log, log_files: @log_files, inbox: @inbox, handover: @handover,
                  listeners:, probes: @probes, restart:, pidfiles:, board: @board, orphans: @orphans, window: @window,
                  stats: @stats, plugins: @plugins, control: @control, notifier: @notifier)
      end

      def pidfiles = Pidfiles.new([@settings.pidfile, @host_pidfile])
    end
  end
end
