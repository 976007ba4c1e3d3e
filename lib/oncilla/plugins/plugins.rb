# frozen_string_literal: true

require "socket"

require_relative "../base/service"
require_relative "../compat"
require_relative "children"
require_relative "error_trackers"
require_relative "tmp_restart"

module Oncilla
  # Takes the plugins through a server's life, in its main process, and fires the launcher's events.
  #
  # Plugins start a child in `after_booted` and stop it in `before_restart`, so the two strictly alternate.
  # They also watch that child from a thread and stop the server if it goes, so the threads end before it does.
  # @api private
  class Plugins
    include Service

    def initialize(launcher, restarted:)
      @restarted = restarted
      @launcher = launcher
      @events = launcher.events
      @log = launcher.log
      @entries = launcher.settings.loaded_plugins.to_a
      @children = Children.new(grace: launcher.settings.worker_shutdown_timeout)
      @ports = []
      @blocks = []
      @threads = []
      @booted = @skip_events = false
    end

    # A plugin that raises ends a first start. It must not end a server that has traffic.
    def start(restarted: @restarted)
      attach
      @forget_subscriptions = @events.checkpoint
      @blocks.clear
      @entries.each do |entry|
        tracking { start_one(entry) }
      rescue ScriptError, StandardError => e
        raise BootError, failure(entry, e) unless restarted

        @log.error(failure(entry, e))
      end
    end

    # Lets the gems that watch Puma watch this server. Call it again once the app has loaded its gems.
    def attach
      Compat.activate
      return unless defined?(::Puma) && ::Puma.respond_to?(:stats_object=)

      ::Puma.stats_object = @launcher
      ErrorTrackers.install
    end
    alias check attach

    # Workers serve on through a restart, so one that held a plugin's port would keep it from listening again.
    def after_fork
      @ports.each do |socket|
        socket.close
      rescue IOError
        next # Its bind failed.
      end
    end

    def stopping = @threads.each(&:kill).clear

    # Leaves no thread or child of a plugin behind.
    def stop
      stopping
      @children.stop
    end

    # The server is serving a new release. After a phased restart, only now is it certain that there is one.
    def booted
      @booted ? fire(:before_restart) : Compat.warnings.each { |warning| @log.warn(warning) }
      resume(again: true)
    end

    # The server is serving, whatever became of a restart.
    def resume(again: false)
      @threads = @blocks.map { |name, block| run_in_background(name, block) } if @threads.empty?
      fire(:after_booted) if (again || !@booted) && !@skip_events
      @booted = true
    end

    # The application has not loaded, so nothing can start that needs it.
    def skip_events
      @skip_events = true
      resume
    end

    # The server is about to `exec`, and the next program starts every plugin again.
    def restarting
      stopping
      fire(:before_restart)
      @booted = false
      @children.stop
    end

    # Takes the place of the program that could not be executed.
    def start_again
      @forget_subscriptions&.call
      start(restarted: true)
      resume
    end

    def stopped = fire(:after_stopped)

    private

    def start_one(entry)
      plugin = entry.instance || (TmpRestart.new if entry.name == "tmp_restart") or return
      blocks = @blocks
      plugin.define_singleton_method(:in_background) { |&block| blocks << [entry.name, block] }
      plugin.start(@launcher) if plugin.respond_to?(:start)
    end

    def failure(entry, error)
      "#{entry.source}: the plugin `#{entry.name}` failed to start: #{error.message} (#{error.class}) " \
        "at #{error.backtrace&.first}"
    end

    def fire(event) = tracking { @events.fire(event) }

    # Notes the processes and the listening sockets that the block leaves behind.
    def tracking(&)
      return yield if @entries.none?(&:instance)

      earlier = ObjectSpace.each_object(TCPServer).to_a
      begin
        @children.tracking(&)
      ensure
        @ports |= ObjectSpace.each_object(TCPServer).to_a - earlier
      end
    end

    def run_in_background(name, block)
      Thread.new do
        Thread.current.name = "oncilla plugin #{name}"
        block.call
      rescue ScriptError, StandardError => e
        @log.exception(e, "the plugin #{name}")
      end
    end
  end
end
