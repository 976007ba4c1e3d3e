# frozen_string_literal: true

require_relative "../base/format"

module Oncilla
  # `oncilla top`. A serving process never loads it.
  module Top
    # A snapshot as lines of text. The tables fit 80 columns.
    # @api private
    class Page
      WORKER_HEADINGS = %w[# PID STATE SAT QUEUE THREADS CONNS REQ/S RUN IDLE STALL MEMORY].freeze
      REQUEST_HEADINGS = %w[ID # AGE REQUEST].freeze
      ROUTE_HEADINGS = ["EXPECTED", "HELD BACK", "ROUTE"].freeze
      MOST_ROUTES = 8
      LONGEST_REQUEST = 200

      def self.backtrace(request)
        ["#{request[:id]} has run for #{Format.duration(request[:age_seconds])}: #{request[:method]} #{request[:path]}",
         *request[:backtrace].map { |frame| "    #{frame}" }]
      end

      def initialize(snapshot)
        @snapshot = snapshot
        @workers = snapshot.fetch(:workers)
        @requests = snapshot.fetch(:requests)
      end

      # The last lines are the requests, one each, in the snapshot's order.
      def lines = [title, "", *worker_table, *open_streams, *notes, "", *route_table, *request_table]

      private

      def title
        tag = " [#{@snapshot[:tag]}]" unless @snapshot[:tag].empty?
        uptime = Format.duration(@snapshot[:uptime_seconds])
        "Oncilla #{@snapshot[:version]}#{tag}, pid #{@snapshot[:pid]}, up #{uptime}"
      end

      def worker_table = table(WORKER_HEADINGS, @workers.map { |worker| worker_row(worker) }, left: [2])

      def worker_row(worker)
        [worker[:index], worker[:pid] || Format::NONE, state(worker), Format.percent(worker[:saturation]),
         worker[:queued], worker.values_at(:busy, :threads, :ceiling).join("/"), worker[:connections],
         rate(worker[:requests_per_second]), *%i[run idle stall].map { Format.percent(worker.dig(:gvl, _1)) },
         mebibytes(worker[:memory_bytes])]
      end

      def rate(value)
        return Format::NONE unless value

        format(value < 100 ? "%.1f" : "%.0f", value)
      end

      def mebibytes(bytes) = bytes ? "#{bytes.fdiv(1 << 20).round}MiB" : Format::NONE

      def state(worker)
        return "stuck" if worker[:stuck]

        silent?(worker) ? "silent" : worker[:state]
      end

      def silent?(worker) = !worker[:answering] && worker[:state] != "booting"

      def silent_pids = @workers.select { |worker| silent?(worker) }.map { |worker| worker[:pid] }

      def open_streams
        streams, websockets = %i[streams websockets].map { |key| @workers.sum { |worker| worker[key].to_i } }
        return [] if (streams + websockets).zero?

        ["Open: #{Format.count(streams, "stream")} and #{Format.count(websockets, "WebSocket")}."]
      end

      def notes
        notes = silent_pids.map { |pid| "Pid #{pid} did not list its requests: it is suspended, or its GVL is held." }
        blind = @workers.any? { |worker| worker[:state] == "serving" && !worker[:sees_gvl] }
        blind ? [*notes, "The GVL split needs Ruby 3.2 or later."] : notes
      end

      def route_table
        rows = @snapshot.fetch(:routes).first(MOST_ROUTES).map do |route|
          [*route.values_at(:expected_seconds, :held_back_seconds).map { format("%.1fms", _1 * 1000) }, route[:route]]
        end
        rows.empty? ? [] : [*table(ROUTE_HEADINGS, rows, left: [2]), ""]
      end

      def request_table
        return ["No requests are #{silent_pids.empty? ? "running" : "known"}."] if @requests.empty?

        rows = @requests.map do |request|
          [request[:id], request[:worker], Format.duration(request[:age_seconds]),
           shorten("#{request[:method]} #{request[:path]}#{" (stream)" if request[:stream]}")]
        end
        table(REQUEST_HEADINGS, rows, left: [0, 3])
      end

      def shorten(text) = text.size > LONGEST_REQUEST ? "#{text[0, LONGEST_REQUEST - 3]}..." : text

      def table(headings, rows, left:) = Format.columns([headings, *rows], left:, gap: " ")
    end
  end
end
