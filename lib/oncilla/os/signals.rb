# frozen_string_literal: true

require_relative "../base/service"

module Oncilla
  # Turns signals into events in an inbox, so that nothing is done inside a trap.
  # @api private
  class Signals
    include Service

    # Tells these traps from the application's.
    class Handler < Proc; end

    # The events are by signal name. A signal whose event is nil is caught and dropped.
    # A trap that the application has set stays, for the signals that are named as `optional`.
    def initialize(inbox, events, optional: [])
      @inbox = inbox
      @events = events
      @optional = optional
      @pid = Process.pid
      @previous = {}
      @fatal = []
    end

    # A server on another thread does not own its process, and traps nothing.
    def start
      return unless Thread.current == Thread.main

      @events.each do |name, event|
        previous = @previous[name] = Signal.trap(name, Handler.new { receive(name, event) })
        Signal.trap(name, previous) if stays?(name, previous)
      end
    end

    def stop = @previous.each { |name, handler| Signal.trap(name, handler) }

    def after_fork = @inbox.close

    # Within the block, these signals raise as they do in a program with no traps.
    def raising(names)
      @fatal = names
      yield
    ensure
      @fatal = []
    end

    private

    # nohup asks that HUP not end the process. It may still reopen the logs.
    def stays?(name, previous)
      return @events[name] != :reopen if name == "HUP" && previous == "IGNORE"

      @optional.include?(name) && previous.respond_to?(:call) && !previous.is_a?(Handler)
    end

    # A child that the application forks inherits the traps and the inbox. Its signals are its own.
    def receive(name, event)
      if Process.pid != @pid
        stop
        Process.kill(name, Process.pid)
      elsif @fatal.include?(name) then raise(name == "INT" ? Interrupt.new : SignalException.new(name))
      elsif event then @inbox.post(event)
      end
    end
  end
end
