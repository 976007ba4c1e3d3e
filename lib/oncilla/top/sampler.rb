# frozen_string_literal: true

require_relative "client"
require_relative "rates"

module Oncilla
  module Top
    # Takes snapshots of one server, in the shape that --json prints. Their text is safe to show.
    # @api private
    class Sampler
      # The server is there, and gave no answer in time.
      class Silent < Error; end

      STATES = %w[free booting serving leaving].freeze
      COUNTS = %i[queued busy threads ceiling connections streams websockets].freeze

      def initialize(client, pid)
        @client = client
        @pid = pid
        @rates = Rates.new
      end

      # Reads the scoreboard alone, to give the next snapshot its rates.
      def prime = read_scoreboard

      # `backtraces` is "all", or a request's id.
      def snapshot(backtraces: nil)
        server_id, server = read_scoreboard
        workers = rows(server).map { |row| worker(row) }
        answers = workers.map { |each| Thread.new { ask_worker(server_id, each[:pid], backtraces) } }.map(&:value)
        {
          **identity(server),
          workers: workers.zip(answers).map { |each, answer| each.merge(answering: !answer.nil?) },
          routes: routes(answers), requests: requests(workers.zip(answers))
        }
      end

      private

      def read_scoreboard
        found = @client.retrying { ask_server }
        unless found
          raise Silent, "server #{@pid} gave no answer within #{Format.duration(@client.timeout)} (--timeout). " \
                        "It may be suspended or restarting."
        end

        server_id, server = found
        totals = rows(server).to_h { |row| [row.fetch(:slot), row.slice(:requests, *Rates::GVL_STATES)] }
        @rates.record(server_id, uptime(server), totals)
        found
      end

      def ask_server
        entries = @client.entries.select { |entry| entry.pid == @pid && entry.role == "server" }
        entries.each { |entry| @client.ask(entry)&.then { |server| return [entry.server_id, server] } }
        raise Error, "server #{@pid} has stopped." unless Control::SocketDirectory.alive?(@pid)
      end

      def identity(server)
        { pid: @pid, version: Format.printable(server.dig("server", 0, :version)),
          tag: Client.text(server.dig("server", 0, :tag)), uptime_seconds: uptime(server).round(3) }
      end

      def uptime(server) = server.dig("end", 0, :uptime) / 1e6

      def rows(server) = server["worker"].to_a.sort_by { |row| row.values_at(:index, :pid) }

      def worker(row)
        slot = row.fetch(:slot)
        { index: row[:index], pid: row.fetch(:pid).nonzero?, state: STATES[row.fetch(:state)], stuck: row[:stuck] == 1,
          saturation: row.fetch(:saturation) / 1000.0, **row.slice(*COUNTS), memory_bytes: row.fetch(:memory).nonzero?,
          requests_per_second: @rates.requests_per_second(slot), sees_gvl: row[:sees_gvl] == 1,
          gvl: @rates.gvl_split(slot) }
      end

      def ask_worker(server_id, pid, backtraces)
        return unless pid

        backtrace = backtraces == "all" ? "all" : backtraces.to_s[/\A#{pid}-(\d+)\z/, 1]&.to_i
        question = Control::TopProtocol.line("requests", backtrace:)
        @client.ask(Control::SocketDirectory::Entry.new(pid, server_id, "worker"), question)
      end

      def routes(answers)
        by_name = answers.flat_map { |answer| answer.to_h["route"].to_a }.group_by { |fields| fields[:name] }
        by_name.map { |name, rows| route(name, rows) }.sort_by { |route| [-route[:expected_seconds], route[:route]] }
      end

      def route(name, rows)
        mean = ->(key) { rows.sum { |row| row[key] }.fdiv(rows.sum { |row| row[:requests] }).round(6) }
        { route: Client.text(name), expected_seconds: mean[:expected], held_back_seconds: mean[:held_back] }
      end

      # Workers answer at different moments, so every age is brought to that of the last answer.
      def requests(answers)
        latest = answers.map { |_, answer| moment(answer) }.max.to_f
        found = answers.flat_map do |worker, answer|
          answer.to_h["request"].to_a.map { |fields| request(worker, fields, latest - moment(answer)) }
        end
        found.sort_by { |request| [request[:stream] ? 1 : 0, -request.fetch(:age_seconds)] }
      end

      def moment(answer) = answer&.dig("end", 0, :at).to_f

      def request(worker, fields, lag)
        { id: "#{worker[:pid]}-#{fields[:serial]}", worker: worker[:index], age_seconds: (fields[:age] + lag).round(6),
          method: Client.text(fields[:method]), path: Client.text(fields[:path]), stream: fields[:stream] == true,
          backtrace: fields[:backtrace]&.map { |frame| Client.text(frame) } }.compact
      end
    end
  end
end
