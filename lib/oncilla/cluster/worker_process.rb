# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../base/format"
require_relative "../logging/backtraces"
require_relative "../os/inbox"
require_relative "../os/signals"
require_relative "../worker/health_check"
require_relative "../worker/hooks"
require_relative "../worker/puma/request"
require_relative "../worker/warm_up"
require_relative "fork_audit"
require_relative "template_process"

module Oncilla
  module Cluster
    # The life of a worker, from its fork until it exits or becomes a template.
    # @api private
    class WorkerProcess
      # A terminal and systemd signal the whole group. What those signals mean is for the master to say.
      WHILE_BOOTING = %w[INT HUP USR1 USR2 TTIN TTOU URG].to_h { |name| [name, nil] }.freeze
      WHILE_SERVING = { "TERM" => :leave, "QUIT" => :drain, "INT" => :skip_delay,
                        Backtraces::SIGNAL => :backtraces }.freeze
      # As in Puma, these are the application's if it traps them.
      OPTIONAL = ["HUP", "QUIT", "USR1", "USR2", "TTIN", "TTOU", "URG", Backtraces::SIGNAL].freeze
      MASTER_CHECK_INTERVAL = 0.5

      # When the whole group gets TERM, the master's delay has to end first.
      DELAY_MARGIN = 1

      # Made once, in the master. The block builds a worker's server, from the app, its index and its slot.
      def initialize(settings, services:, shared_state:, listeners:, log_files:, top_sockets:, title:, pool_report:,
                     load_app:, log:, &build_server)
        @settings = settings
        @services = services
        @shared_state = shared_state
        @listeners = listeners
        @log_files = log_files
        @top_sockets = top_sockets
        @title = title
        @pool_report = pool_report
        @log = log
        @load_app = load_app
        @build_server = build_server
        @master_pid = Process.pid
        @hooks = Worker::Hooks.new(settings, log:)
      end

      # In the fork. Ends the process. It has a channel only where there may be templates.
      def run(assignment, channel)
        enter(assignment, channel)
        Worker::PumaFrame.around do
          @slot ? @top_sockets.showing_worker(@slot, self) { serve(prepare(assignment)) } : prepare(assignment)
          @hooks.run(:before_worker_shutdown, @index)
        end
        become_template if @slot.nil? || promoted?
        exit
      rescue Error => e
        @log.failure(e)
        exit 1
      end

      def running = @server&.running || []

      def routes = @server&.routes || []

      private

      def enter(assignment, channel)
        @index = assignment.index
        @slot = assignment.slot
        @channel = channel && ForkGuard.add(channel)
        @server = @skip_delay = nil
        @title.worker(@index)
        @services.after_fork
        @inbox = Inbox.new
        @audit = (ForkAudit.new(@settings.fork_safe) if channel)
        Signals.new(@inbox, WHILE_BOOTING, optional: OPTIONAL).start
        Signal.trap("TERM", "DEFAULT") # Until it serves, it has nothing to finish.
        Signal.trap("CHLD", "DEFAULT") # A handler for the master's children would collect the application's.
        watch_master
      end

      # Returns the app. A failure is left on the scoreboard too, for whoever waits for a restart.
      def prepare(assignment)
        began = Clock.now
        SocketOrigins.install if @channel
        @hooks.run(:before_worker_boot, @index)
        app = @load_app.call
        Worker::HealthCheck.new(@settings, shared_state: @shared_state, log: @log, began:).run(app) if assignment.check
        Worker::WarmUp.new(@settings, log: @log).run(app) if assignment.warm
        app
      rescue Error, SystemExit => e
        @shared_state.write_text(:cause, Format.error_in(e.message))
        raise
      end

      def serve(app)
        @server = @build_server.call(app, @index, @slot)
        events = @log_files.any? ? WHILE_SERVING.merge("HUP" => :reopen) : WHILE_SERVING
        Signals.new(@inbox, events, optional: OPTIONAL).start
        @pool_report.write(@server.ceiling.summary)
        @listeners.close
        @server.start { @inbox.post(:drained) }
        finish(delay(await(%i[leave drain])))
      end

      # The master may have changed its mind meanwhile.
      def promoted?
        return false unless @channel&.read == ["promote"]

        @server.release
        @channel.write("drained") && @channel.read(timeout: nil) == ["go"]
      end

      def become_template
        @master_watch.kill&.join
        @listeners.close
        @log_files.detach
        @server = nil
        @title.template
        TemplateProcess.new(@settings, channel: @channel, inbox: @inbox, audit: @audit, hooks: @hooks,
                                       listeners: @listeners, log_files: @log_files, log: @log)
                       .run(@index) { |assignment, channel| run(assignment, channel) }
      end

      # With the master gone, nobody else will tell the workers that the server is stopping.
      def watch_master
        @master_watch = Thread.new do
          Thread.current.name = "oncilla master watch"
          sleep MASTER_CHECK_INTERVAL while Process.ppid == @master_pid
          @log.warn("Worker #{@index} (pid #{Process.pid}) has lost its master, and is stopping")
          @shared_state.stop
          @inbox.post(:skip_delay)
          Process.kill("TERM", Process.pid)
        end
      end

      # Returns the event to act on, once a TERM that did not come from the master has had its delay.
      def delay(event)
        return event if event != :leave || @skip_delay || @shared_state.stopping? || @settings.shutdown_delay.zero?

        await(%i[skip_delay drain], Clock.now + @settings.shutdown_delay + DELAY_MARGIN) == :drain ? :drain : :leave
      end

      def finish(event)
        deadline = Clock.now + @settings.worker_shutdown_timeout
        until event.nil? || event == :drained
          event == :drain || @shared_state.stopping? ? @server.drain : @server.retire
          event = await(%i[leave drain drained], deadline)
        end
        cut_off = @server.halt
        return unless cut_off.positive?

        @log.warn("Worker #{@index} (pid #{Process.pid}) cut off #{Format.count(cut_off, "unfinished request")} " \
                  "after #{@settings.worker_shutdown_timeout}s (worker_shutdown_timeout)")
      end

      # Checks in while it waits. That takes the GVL, so it stops when the interpreter is stuck.
      def await(events, deadline = Float::INFINITY)
        while (left = deadline - Clock.now).positive?
          @shared_state.check_in(@slot)
          event = @inbox.take(timeout: [left, @settings.worker_check_interval].min)
          return event if events.include?(event)

          handle(event)
        end
      end

      def handle(event)
        case event
        when :backtraces then Backtraces.print(@log)
        when :skip_delay then @skip_delay = true
        when :reopen then reopen_logs
        end
      end

      def reopen_logs
        @log_files.reopen
        @log.info("Worker #{@index} (pid #{Process.pid}) reopened the logs")
      end
    end
  end
end
