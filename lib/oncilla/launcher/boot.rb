# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../cluster/database_pool_report"
require_relative "../cluster/spawner"
require_relative "../cluster/worker_process"
require_relative "../control/app"
require_relative "../control/memory_sampler"
require_relative "../control/metrics_server"
require_relative "../control/server"
require_relative "../control/top_sockets"
require_relative "../listen/listeners"
require_relative "../logging/log_files"
require_relative "../os/orphans"
require_relative "../os/pidfiles"
require_relative "../os/process_title"
require_relative "../os/signals"
require_relative "../plugins/plugins"
require_relative "../restart/hot_restart"
require_relative "../restart/phased_restart"
require_relative "../restart/progress"
require_relative "../restart/restart_command"
require_relative "../systemd/notifier"
require_relative "../systemd/socket_activation"
require_relative "../worker/health_check"
require_relative "../worker/warm_up"
require_relative "app_loader"
require_relative "banner"
require_relative "master"
require_relative "scoreboard"
require_relative "services"
require_relative "single"
require_relative "warnings"

module Oncilla
  class Launcher
    # Builds the parts of a server, starts them as one list of services, and runs single mode or a master.
    #
    # process:: What watches the server, from before the application loads.
    # release:: What a deploy can break. If it does, the workers of the former program serve on.
    # serving:: What shows the world that a server is here.
    #
    # @api private
    class Boot
      STOP_SIGNALS = { "TERM" => :terminate, "INT" => :interrupt, "HUP" => :stop, "QUIT" => :halt }.freeze
      SIGNALS = { "USR1" => :phased_restart, "USR2" => :restart, Backtraces::SIGNAL => :backtraces }.freeze
      CLUSTER_SIGNALS = SIGNALS.merge("TTIN" => :grow, "TTOU" => :shrink).freeze

      # Given the error of a restart's config, it loads no application and only keeps the inherited workers.
      def initialize(launcher, host_pidfile:, config_error:)
        @launcher = launcher
        @settings = launcher.settings
        @log = launcher.log
        @host_pidfile = host_pidfile && File.expand_path(host_pidfile)
        @config_error = config_error
        @state = Restart::ExecState.take(ENV)
        @state.sockets.fetch(:app).concat(Systemd::SocketActivation.take(ENV, @state))
        @command = Restart::RestartCommand.new(@settings, argv: launcher.argv, home: @state.home)
      end

      # Returns the event that stopped the server.
      def run
        prepare_process
        @services = Services.new(process: process_services, release: release_services, serving: serving_services)
        pass_trial if @state.trial
        keep_former_config if @config_error
        @progress = Restart::Progress.new(shared_state, notifier: @notifier, log: @log)
        @progress.resume(restarted: @state.restart?)
        @services.start(:process)
        failure = @config_error || start_release
        keep_former_release(failure) if failure
        @services.start(:serving)
        runner(failed: !failure.nil?).run
      ensure
        @services&.stop
      end

      private

      def prepare_process
        Native.limit_arenas(@settings.templates? ? 1 : 2) # Each worker would copy much of a template's second one.
        @state.descriptors.each { |number| IO.for_fd(number, autoclose: false).close_on_exec = true }
        # Lines that an application prints must reach a pipe or a file when they are written.
        $stdout.sync = $stderr.sync = true if @settings.sync_output
        ENV["RACK_ENV"] = @settings.environment
        @settings.directory&.then { |directory| Dir.chdir(directory) }
      rescue SystemCallError => e
        raise BootError, "#{@settings.source(:directory)}: cannot enter the directory #{@settings.directory}: " \
                         "#{SystemError.reason(e)}. Check the path."
      end

      def process_services
        @log_files = LogFiles.new(@settings, directory: @command.directory, restarted: @state.restart?, log: @log)
        [
          @signals = Signals.new(@launcher.inbox, signals, optional: @log_files.any? ? [] : ["HUP"]),
          @orphans = Orphans.new(inherited_pids: @state.inherited_pids, worker_pids: @state.workers.map(&:pid),
                                 adopt: @settings.templates?),
          @scoreboard = Scoreboard.new(@state, @settings),
          @metrics_listeners = listeners(:metrics, [@settings.metrics || nil].compact),
          @top_sockets = Control::TopSockets.new(@settings, shared_state:, log: @log),
          Control::MetricsServer.new(@metrics_listeners, shared_state:, settings: @settings, log: @log),
          Control::MemorySampler.new(@launcher.live_stats, shared_state:, settings: @settings),
          @notifier = Systemd::Notifier.new(ENV, stats: @launcher.live_stats, log: @log, restarted: @state.restart?,
                                                 boot_timeout: @settings.worker_boot_timeout)
        ]
      end

      # The application may load the gem that gives a certificate. While a master loads it, nobody supervises the
      # workers that it has inherited, so then there is a deadline.
      def release_services
        @listeners = listeners(:app, Systemd::SocketActivation.binds(@settings, @state.sockets.fetch(:app)),
                               others: @settings.ssl_certificates, http2: @settings.http2)
        [
          @log_files,
          Warnings.new(@settings, log: @log, sockets: @state.sockets.fetch(:app)),
          @plugins = Plugins.new(@launcher, restarted: @state.restart?),
          @app_loader = AppLoader.new(@settings, timeout: (@settings.worker_boot_timeout if @state.workers.any?)),
          @listeners.certificates
        ]
      end

      # As in Puma, an application's trap wins, except for the signals that a master needs.
      def serving_services
        access = @launcher.control_access
        app = Control::App.new(access, inbox: @launcher.inbox, stats: @launcher.live_stats, shared_state:,
                                       settings: @settings)
        [
          Signals.new(@launcher.inbox, @settings.cluster? ? signals.slice("TERM", "INT", "TTIN", "TTOU") : {}),
          @listeners,
          @title = ProcessTitle.new(@settings, @listeners),
          @pidfiles = Pidfiles.new(@settings.pidfile, host: @host_pidfile),
          @control_listeners = listeners(:control, [access.bind].compact),
          @control = Control::Server.new(app, listeners: @control_listeners, access:, settings: @settings, log: @log),
          @pool_report = Cluster::DatabasePoolReport.new
        ]
      end

      def signals
        usual = @settings.cluster? || @state.workers.any? ? CLUSTER_SIGNALS : SIGNALS
        usual = usual.except("USR2") if @settings.skip_sigusr2
        usual = usual.merge("URG" => :refork) if @settings.refork_thresholds
        STOP_SIGNALS.merge(usual, @log_files.any? ? { "HUP" => :reopen } : {})
      end

      def listeners(role, binds, **tls)
        Listen::Listeners.new(binds, role:, inherited: @state.sockets.fetch(role), tls:)
      end

      def shared_state = @scoreboard.shared_state

      # No at_exit block runs, since those belong to a server that has served. Nor does a worker's hook, so an app that
      # may need one has its health checked by the first new worker alone.
      def pass_trial
        @services.check
        hooked = @settings.cluster? && (@settings.before_fork.any? || @settings.before_worker_boot.any?)
        Worker::HealthCheck.new(@settings, shared_state:, log: @log, began: @state.began).run(app) unless hooked
        exit!(Restart::ExecState::TRIAL_PASSED)
      end

      # Until the application has loaded there is nothing to finish, so a signal to stop raises. Its traps are set
      # already, since one of the application's own may call the handler that it replaces.
      # Returns the error, if there is one and there are workers to keep.
      def start_release
        ForkGuard.add(@state)
        @signals.raising(signals.select { |_, event| Inbox::STOPS.include?(event) }.keys) do
          @services.start(:release)
          Worker::WarmUp.new(@settings, log: @log).run(app) unless @settings.cluster?
        end
        @launcher.restart if @state.again || (@state.restart? && @command.superseded?) # By a later deploy.
        nil
      rescue BootError, SignalException, SystemExit => e
        @state.workers.any? ? e : raise
      ensure
        ForkGuard.delete(@state)
      end

      # So that the operator can still watch the server and restart it.
      def keep_former_config
        [@metrics_listeners, @control_listeners].each(&:keep_inherited)
        @launcher.control_access.keep_former_rules
      end

      # The release passed its trial and then failed, or a signal cut its boot short.
      def keep_former_release(error)
        @listeners.keep_inherited
        if error.is_a?(SignalException)
          @launcher.inbox.post(STOP_SIGNALS.fetch(Signal.signame(error.signo), :stop))
        else
          error.is_a?(Error) ? @log.failure(error) : @log.exception(error, "the boot")
          @progress.fail("the release does not boot. The old workers keep serving.", error.message)
        end
      end

      def runner(failed:)
        hooks = Worker::Hooks.new(@settings, log: @log)
        spawner = Cluster::Spawner.new(worker, shared_state:, listeners: @listeners, pidfiles: @pidfiles, hooks:,
                                               templates: @orphans.adopts?)
        banner = Banner.new(@settings, @listeners.urls, metrics: @metrics_listeners.urls, control: @control.url)
        common = { state: @state, services: @services, shared_state:, spawner:, hot_restart:, hooks:, banner:,
                   plugins: @plugins, notifier: @notifier, log_files: @log_files, orphans: @orphans,
                   progress: @progress }
        @settings.cluster? || failed ? master(common, failed:) : single(common)
      end

      def single(common) = Single.new(@launcher, top_sockets: @top_sockets, **common) { |slot| server(app, 0, slot) }

      def master(common, failed:)
        phased_restart = Restart::PhasedRestart.new(directory: @command.directory, progress: @progress, log: @log,
                                                    certificates: @listeners.certificates, plugins: @plugins)
        Master.new(@launcher, phased_restart:, pool_report: @pool_report, failed:, **common)
      end

      def hot_restart
        Restart::HotRestart.new(@command, services: @services, progress: @progress, settings: @settings, log: @log,
                                          reopens_logs: @log_files.any?, host_pidfile: @host_pidfile)
      end

      def worker
        Cluster::WorkerProcess.new(@settings, services: @services, shared_state:, listeners: @listeners, title: @title,
                                              log_files: @log_files, top_sockets: @top_sockets, log: @log,
                                              pool_report: @pool_report, load_app: method(:app), &method(:server))
      end

      def app
        raise BootError, "a worker cannot start, since the config failed to load. Restart the server." if @config_error

        @app_loader.app || @app_loader.load.tap { @plugins.attach }
      end

      # The application's server, for single mode and for each worker.
      def server(app, index, slot)
        Worker::Server.new(app, listeners: @listeners.activate(index), settings: @settings, log: @log,
                                shared_state:, slot:).tap { |built| @log_files.attach(built) }
      end
    end
  end
end
