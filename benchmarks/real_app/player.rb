# frozen_string_literal: true

require_relative "connection"

module Bench
  module RealApp
    # Plays one schedule on a server, from one thread, and checks every response.
    #
    # Like a proxy, it takes the connection that fell idle last, and opens another if none is idle.
    class Player
      # An open loop's requests wait for a connection beyond this many, and the wait counts.
      MOST_CONNECTIONS = 256
      PATIENCE_SECONDS = 60

      # `fault` describes a wrong response, and `lateness` is how long after its time the request was sent.
      Outcome = Struct.new(:page_class, :milliseconds, :lateness, :fault)
      Result = Struct.new(:outcomes, :seconds) do
        def mean = outcomes.sum(&:milliseconds) / outcomes.size
      end

      # Latency counts from when a request is due. With `clients` the loop is closed, and it counts from the sending.
      def initialize(port, schedule, clients: nil)
        @waiting = schedule.dup
        @closed_loop = !clients.nil?
        @idle = Array.new(clients || MOST_CONNECTIONS) { Connection.new(port) }
        @busy = {}
        @outcomes = []
      end

      def play
        @started = Bench.now
        until @waiting.empty? && @busy.empty?
          send_next while pause&.zero?
          receive(pause)
        end
        Result.new(@outcomes, elapsed)
      rescue SystemCallError => e
        raise Error, "A request could not be sent: #{e.message}"
      ensure
        (@idle + @busy.keys).each(&:close)
      end

      private

      def elapsed = Bench.now - @started

      # Seconds until the next request is to be sent, or nil if none can be.
      def pause = ([@waiting.first.first - elapsed, 0].max unless @waiting.empty? || @idle.empty?)

      def send_next
        due, request = @waiting.shift
        due = elapsed if @closed_loop
        connection = @idle.pop
        @busy[connection] = [request, due, elapsed - due]
        connection.get(request.path, request.cookie)
      end

      def receive(timeout)
        ready, = IO.select(@busy.keys, nil, nil, timeout || PATIENCE_SECONDS)
        raise Error, "#{@busy.size} requests had no answer for #{PATIENCE_SECONDS} s" unless ready || timeout

        ready&.each { |connection| connection.read&.then { |response| finish(connection, response) } }
      end

      def finish(connection, response)
        request, due, lateness = @busy.delete(connection)
        milliseconds = (elapsed - due) * 1000
        unless request.answered_by?(response.status, response.body)
          fault = "GET #{request.path} gave status #{response.status} and #{response.body.bytesize} bytes"
        end
        @outcomes << Outcome.new(request.page_class, milliseconds, lateness * 1000, fault)
        @idle.push(connection)
      end
    end
  end
end
