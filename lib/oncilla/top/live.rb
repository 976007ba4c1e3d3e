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
        @news = Queue.new
        @hurry = Inbox.new
        @wakened, @waker = IO.pipe
        @quit = false
        @view = View.new(sampler.snapshot)
      end

      def run
        former = Signal.trap("WINCH") { wake }
        thread = Thread.new { loop { sample } }
        thread.name = "oncilla top sampler"
        begin
          @screen.open { turn until @quit }
        rescue EOFError, Errno::EIO
          nil # The terminal has gone.
        ensure
          Signal.trap("WINCH", former)
          thread.kill&.join
          [@hurry, @wakened, @waker].each(&:close)
        end
      end

      private

      def wake = @waker.write_nonblock(".", exception: false)

      def sample
        @hurry.take(timeout: @interval)
        @news << @sampler.snapshot(backtraces: @view.opened)
      rescue StandardError => e
        @news << e
      ensure
        wake
      end

      def turn
        height, width = @screen.room
        lines, marked = @view.frame(height, width)
        @screen.draw(lines, marked:, footer: @view.footer)
        ready, = IO.select([@screen.input, @wakened])
        @wakened.read_nonblock(1024, exception: false)
        take(@news.pop) until @news.empty?
        press(@screen.keys, height) if ready&.include?(@screen.input)
      end

      def take(news)
        case news
        when Sampler::Silent then @view.trouble = "The server does not answer. These figures are old.  q quit"
        when StandardError then raise news
        else @view.update(news)
        end
      end

      def press(keys, height)
        opened = @view.opened
        keys.each { |key| @view.press(key, height) }
        @hurry.post(:sample) unless @view.opened == opened
        @quit = keys.intersect?(QUIT)
      end
    end
  end
end
