# frozen_string_literal: true

require_relative "../base/format"
require_relative "private_server"

module Oncilla
  module Worker
    # Replays the `warm_up` paths through an app, in rounds, until those or the time are used up.
    # @api private
    class WarmUp
      # No round starts without so many times the slowest request of the last one left, so that none is cut off.
      MARGIN = 4
      # A path that gets less time than this, and than a quarter of the budget, is not to blame for a late answer.
      FAIR_WAIT = 1

      def initialize(settings, log:)
        @settings = settings
        @log = log
      end

      def run(app)
        return if @settings.warm_up.empty?

        started = Clock.now
        @deadline = started + @settings.warm_up_budget
        @requests = @settings.warm_up.uniq
        rounds = PrivateServer.open(app, settings: @settings, log: @log, deadline: @deadline) do |client|
          replay(client)
        end
        @log.info("Pid #{Process.pid} warmed up in #{Format.duration(Clock.now - started)}: " \
                  "#{Format.count(rounds, "round")} of #{Format.count(@requests.size, "path")}" \
                  "#{", as many as warm_up_budget allows" if @requests.any? && rounds < @settings.warm_up_rounds}")
      end

      private

      def time_left = @deadline - Clock.now

      # Returns the number of rounds.
      def replay(client)
        needed = 0.0
        (1..@settings.warm_up_rounds).lazy.take_while { @requests.any? && time_left > needed }.count do |round|
          times = @requests.dup.map { |request| time_left > needed / 2 ? ask(client, request, first: round == 1) : 0.0 }
          needed = round == 1 ? 0.0 : MARGIN * times.max.to_f # The first is slow for being the first.
        end
      end

      # Returns its seconds. One that hangs leaves half of the time to the others.
      def ask(client, request, first:)
        started = Clock.now
        status = client.get(request.target, request.headers, timeout: time_left / 2)
        seconds = Clock.now - started
        return run_out if !status && seconds < [FAIR_WAIT, @settings.warm_up_budget / 4.0].min
        return drop(request, "had no whole answer after #{Format.duration(seconds)} (warm_up_budget)") unless status
        return drop(request, status.zero? ? "broke off" : "gave #{status}") unless status.between?(200, 399)

        @log.warn("warm_up: GET #{request} gave #{status}, so it may need `headers:`") if first && status >= 300
        seconds
      end

      def run_out
        @deadline = Clock.now
        0.0
      end

      def drop(request, failure)
        @log.warn("warm_up: GET #{request} #{failure}, and is left out")
        @requests.delete(request)
        0.0
      end
    end
  end
end
