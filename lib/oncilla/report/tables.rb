# frozen_string_literal: true

require "uri"

require_relative "table"

module Oncilla
  module Report
    # An Analysis in words and formatted numbers, the same for the terminal and for the page.
    # @api private
    class Tables
      LEGEND = "Times are means in ms. Response is run (holding the GVL) + idle (I/O and other waits) + stall " \
               "(waiting for the GVL), and the queue comes before it. I/O is idle / (run + idle). " \
               "Expected is the run that the scheduler foresaw. Held back is the part of queue and stall in which " \
               "it let other requests go first."
      TIMES = {
        "Queue" => :average_queue_ms, "Response" => :average_response_time_ms, "Run" => :average_run_ms,
        "Idle" => :average_idle_ms, "Stall" => :average_stall_ms, "CPU" => :average_cpu_ms, "GC" => :average_gc_ms
      }.freeze
      ORDER = { "Expected" => :average_expected_ms, "Held back" => :average_held_back_ms }.freeze
      FIGURES = ["Requests", *TIMES.keys, "I/O"].freeze
      WIDEST_ROUTE = 48

      # The server escapes a route in this way too, but a log may have been edited.
      def self.label(route) = route.gsub(Format::UNPRINTABLE) { |mark| URI.encode_www_form_component(mark) }

      # The routes that are shown.
      attr_reader :top_routes

      def initialize(analysis, top:)
        @analysis = analysis
        @top_routes = analysis.routes.first(top)
      end

      def period
        from, to = @analysis.summary.values_at(:from, :to).map { |time| time[0, 19].tr("T", " ") }
        conditions = @analysis.filter.to_s
        "#{from} to #{to} UTC#{", with #{conditions}" unless conditions.empty?}"
      end

      # Label => value.
      def summary
        figures = @analysis.summary
        means = TIMES.slice("Response", "Queue", "Stall", "GC").to_h do |name, key|
          ["Mean #{name == "GC" ? name : name.downcase}", figures[key] ? "#{time(figures[key])} ms" : Format::NONE]
        end
        { "Requests" => count(figures[:requests]), "Errors (5xx)" => count(figures[:errors]),
          "I/O, stall excluded" => percentage(figures[:io_percentage]), **means, **most_open }
      end

      def bands = band_table("Bands of response time", @analysis.bands)

      def routes
        rows = top_routes.map do |route|
          [Tables.label(route[:route]), percentage(route[:gvl_percentage]), *figures(route),
           *ORDER.values.map { |key| time(route[key]) }]
        end
        total = @analysis.routes.size
        part = " (#{rows.size} of #{count(total)})" if rows.size < total
        Table.new("Routes that hold the GVL most#{part}", ["Route", "GVL share", *FIGURES, *ORDER.keys], rows)
      end

      def route_bands = top_routes.map { |route| band_table(Tables.label(route[:route]), route[:bands]) }

      def thread_counts
        rows = @analysis.thread_counts.map do |row|
          ["#{row[:threads]}, admission #{row[:admission] ? "on" : "off"}", *figures(row)]
        end
        Table.new("Thread ceilings", ["Threads", *FIGURES], rows)
      end

      # For a terminal.
      def to_s
        heading = [period, "", *Format.columns(summary.to_a).map { |line| " #{line}" }].join("\n")
        prose = [*@analysis.notes.map { |note| "Note: #{note}" }, LEGEND].map { |text| Format.wrap(text) }
        overall = [bands, routes, thread_counts].map { |table| draw(table, table.title) }
        by_route = route_bands.map { |table| draw(table, "Bands of #{table.title}") }
        "#{[heading, *prose, *overall, *by_route].compact.join("\n\n")}\n"
      end

      private

      def most_open
        counts = { "streams" => @analysis.summary[:most_streams], "WebSockets" => @analysis.summary[:most_websockets] }
        counts.reject { |_, most| most.zero? }.to_h { |name, most| ["Most #{name} in a worker", count(most)] }
      end

      def draw(table, title)
        rows = table.rows.map { |name, *figures| [shorten(name.to_s), *figures] }
        Table.new(title, table.headings, rows).to_s if rows.any?
      end

      # Routes differ at either end. The title of a route's bands has all of it.
      def shorten(route)
        half = (WIDEST_ROUTE - 3) / 2
        route.size > WIDEST_ROUTE ? "#{route[0, half]}...#{route[-half..]}" : route
      end

      def band_table(title, bands)
        filled = bands.select { |band| band[:requests].positive? }
        Table.new(title, ["Band", *FIGURES], filled.map { |band| [band[:band], *figures(band)] })
      end

      def figures(row)
        [count(row[:requests]), *TIMES.values.map { |key| time(row[key]) }, percentage(row[:io_percentage])]
      end

      def count(number) = Format.thousands(number)

      def percentage(number) = number ? format("%.1f%%", number) : Format::NONE

      # One decimal would show a fast app as all zeros.
      def time(number)
        return Format::NONE unless number

        number.positive? && number < 1 ? format("%.2f", number) : count(format("%.1f", number))
      end
    end
  end
end
