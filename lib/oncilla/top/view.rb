# frozen_string_literal: true

require_relative "page"

module Oncilla
  module Top
    # What the live view shows, after the snapshots and keys so far: the page, or one request's backtrace.
    # @api private
    class View
      KEYS = { "\e[A" => :up, "\eOA" => :up, "k" => :up, "\e[B" => :down, "\eOB" => :down, "j" => :down,
               "\e[5~" => :page_up, "b" => :page_up, "\e[6~" => :page_down, " " => :page_down,
               "\r" => :enter, "\n" => :enter, "\e" => :back }.freeze
      PAGE_HINT = "q quit  Up/Down pick  Enter backtrace  Space/b page"
      BACKTRACE_HINT = "q quit  Up/Down scroll  Esc back"

      # The id of the request whose backtrace is open.
      attr_reader :opened
      # Why the last snapshot is out of date.
      attr_writer :problem

      def initialize(snapshot)
        @picked = @opened = @traced = nil
        @scroll = 0
        update(snapshot)
      end

      def update(snapshot)
        @snapshot = snapshot
        @page = Page.new(snapshot).lines
        @problem = nil
        @traced = requests.find { |request| request[:id] == @opened && request[:backtrace] } || @traced
      end

      def press(key, height)
        case KEYS[key]
        when :up then move(-1, height)
        when :down then move(1, height)
        when :page_up then @scroll -= height
        when :page_down then @scroll += height
        when :enter then show(@opened ? nil : ids[position || 0])
        when :back then show(nil)
        end
      end

      # The lines that fit, and which of them is the picked request.
      def frame(height, width)
        lines = @opened ? backtrace.flat_map { |line| wrap(line, width) } : @page
        @scroll = @scroll.clamp(0, [lines.size - height, 0].max)
        [lines.drop(@scroll).take(height), (picked_line&.then { |line| line - @scroll } unless @opened)]
      end

      def footer = @problem || (@opened ? BACKTRACE_HINT : PAGE_HINT)

      private

      def requests = @snapshot.fetch(:requests)

      def ids = requests.map { |request| request[:id] }

      def position = ids.index(@picked)

      def picked_line = position&.then { |index| @page.size - ids.size + index }

      def move(step, height)
        return @scroll += step if @opened || ids.empty?

        @picked = ids[position&.then { |index| (index + step).clamp(0, ids.size - 1) } || 0]
        picked_line&.then { |line| @scroll = @scroll.clamp([line - height + 1, line].min, line) }
      end

      def show(id)
        @opened = id
        @picked = id || @picked
        @traced = nil
        @scroll = 0
      end

      # A frame ends in what matters most, the line and the method, so it must not be cut.
      def wrap(line, width) = line.chars.each_slice(width).map(&:join)

      def backtrace
        traced = @traced
        return traced ? Page.backtrace(traced) : ["Asking for the backtrace of #{@opened}"] if ids.include?(@opened)

        worker = @snapshot.fetch(:workers).find { |each| @opened&.start_with?("#{each[:pid]}-") }
        news = worker && !worker[:answering] ? "Its worker does not answer." : "This request has ended."
        traced ? ["#{news} Last seen:", *Page.backtrace(traced)] : [news]
      end
    end
  end
end
