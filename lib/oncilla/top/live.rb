# frozen_string_literal: true

require_relative "../os/inbox"
require_relative "sampler"
require_relative "screen"
require_relative "view"

module Oncilla
  module Top
    # Runs the live view. Snapshots are taken on another thread, so keys work while a server is slow to answer.
    # @api private
    class Live
      # In raw mode, Ctrl-C and Ctrl-D are keys.
      QUIT = ["q", "Q", "\x03", "\x04"].freeze

      def initialize(sampler, screen, interval:)
        @sampler = sampler
        @screen = screen
        @interval = interval
        @snapshots = Queue.new
        @sample_now = Inbox.new
        @redraw = Inbox.new
        @quit = false
        @view = View.new(sampler.snapshot)
      end

      def run
        former = Signal.trap("WINCH") { @redraw.post(:resized) }
        thread = Thread.new { loop { sample } }
        thread.name = "oncilla top sampler"
        begin
          @screen.open { step until @quit }
        rescue EOFError, Errno::EIO
          nil # The terminal has gone.
        ensure
          Signal.trap("WINCH", former)
          thread.kill&.join
          [@sample_now, @redraw].each(&:close)
        end
      end

      private

      def sample
        @sample_now.take(timeout: @interval)
        @snapshots << @sampler.snapshot(backtraces: @view.opened)
      rescue StandardError => e
        @snapshots << e
      ensure
        @redraw.post(:sampled)
      end

      def step
        height, width = @screen.size
        lines, marked = @view.frame(height, width)
        @screen.draw(lines, marked:, footer: @view.footer)
        ready, = IO.select([@screen.input, @redraw.to_io])
        @redraw.take_all
        take(@snapshots.pop) until @snapshots.empty?
        press(@screen.keys, height) if ready&.include?(@screen.input)
      end

      def take(result)
        case result
        when Sampler::Silent then @view.problem = "The server does not answer. These figures are old.  q quit"
        when StandardError then raise result
        else @view.update(result)
        end
      end

      def press(keys, height)
        opened = @view.opened
        keys.each { |key| @view.press(key, height) }
        @sample_now.post(:sample) unless @view.opened == opened
        @quit = keys.intersect?(QUIT)
      end
    end
  end
end
