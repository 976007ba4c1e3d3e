# frozen_string_literal: true

require "io/wait"

require_relative "../base/clock"
require_relative "top_protocol"

module Oncilla
  module Control
    # Tells the clients of a worker's socket about its requests and routes. That takes the GVL, and each wait for I/O
    # costs another turn on it, so it waits only when it must.
    # @api private
    class WorkerEndpoint
      # Clients are served in turn, so one that is silent or does not read is soon dropped.
      CLIENT_TIMEOUT = 1
      LONGEST_QUESTION = 256
      ACCEPT_PAUSE = 0.1

      def initialize(listener, worker)
        @listener = listener
        @worker = worker
      end

      def serve_one
        @listener.wait_readable
        accepted = @listener.accept_nonblock(exception: false)
        serve(accepted.first) if accepted.is_a?(Array)
      rescue SystemCallError
        sleep ACCEPT_PAUSE # Out of descriptors, a listener stays readable.
      end

      private

      def serve(client)
        answer(client) if client.getpeereid.first == Process.euid
      rescue IOError, SystemCallError
        nil # It has given up waiting.
      ensure
        client.close
      end

      def answer(client)
        question = TopProtocol.parse(receive(client))
        return unless question[:kind] == "requests"

        now = Clock.now
        lines = @worker.running.map { |request| describe(request, question[:backtrace]) }
        deliver(client, [*lines, *routes, TopProtocol.line("end", at: now)].join)
      end

      # `wanted` is "all", or the serial number of the request whose backtrace is wanted.
      def describe(request, wanted)
        frames = request.backtrace if ["all", request.serial].include?(wanted)
        TopProtocol.line("request", serial: request.serial, age: request.age, stream: request.stream,
                                    method: TopProtocol.pack(request.verb),
                                    path: TopProtocol.pack(request.path),
                                    backtrace: frames&.map { |frame| TopProtocol.pack(frame) })
      end

      def routes
        @worker.routes.map do |name, requests, expected, held_back|
          TopProtocol.line("route", name: TopProtocol.pack(name), requests:, expected:, held_back:)
        end
      end

      def receive(client)
        text = client.read_nonblock(LONGEST_QUESTION, exception: false)
        return text.to_s unless text == :wait_readable

        client.wait_readable(CLIENT_TIMEOUT) ? receive(client) : ""
      end

      def deliver(client, text)
        until text.empty?
          sent = client.write_nonblock(text, exception: false)
          text = text.byteslice(sent..).to_s if sent.is_a?(Integer)
          break unless text.empty? || client.wait_writable(CLIENT_TIMEOUT)
        end
      end
    end
  end
end
