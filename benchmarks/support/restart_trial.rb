# frozen_string_literal: true

require "json"
require "net/http"

require_relative "leftovers"
require_relative "nginx"
require_relative "receipt_load"

module Bench
  # Restarts a cluster again and again under load through nginx, stops it, and counts what went wrong.
  # The app must answer /notes.json and /receipts as the Rails example does.
  class RestartTrial
    SUCCESS = { "GET" => "200", "POST" => "201" }.freeze

    # Each signal follows itself and the other. Read backwards, so that the last is always USR1: the exec of a USR2
    # would close what a USR1 leaks.
    SIGNALS = %w[USR1 USR2 USR2 USR1].freeze

    # `pause` is the seconds of load around each restart, and `settle` those that the server gets to tidy up.
    def initialize(server, restarts:, connections:, pause:, settle:, delay: 0)
      @server = server
      @signals = SIGNALS.cycle.first(restarts).reverse
      @load = { connections:, delay: }
      @pause = pause
      @settle = settle
    end

    # Returns quantity => value.
    def run
      under_load { sleep @pause } # Opens whatever the server opens on first use.
      leftovers = Leftovers.new(@server, seconds: @settle)
      requests, broken = under_load { restart_repeatedly }

      { **count_requests(requests, broken), **count_receipts(requests), **count_leftovers(leftovers) }
    end

    private

    def under_load(&)
      limit = (@signals.size + 1) * (Server::BOOT_SECONDS + @pause)
      broken = nil
      requests = Nginx.run(@server.port) do |port|
        broken = ReceiptLoad.during(port, **@load, limit:, &)
      end
      return [requests, broken] if requests.select { |request| succeeded?(request) }.uniq(&:verb).size == SUCCESS.size

      raise Error, "#{@server.name} answered no GET or no POST with success:\n#{@server.log}"
    end

    def restart_repeatedly
      sleep @pause
      @signals.each.with_index(1) do |signal, number|
        started = Bench.now
        @server.restart(signal)
        seconds = (Bench.now - started).round(1)
        warn "#{@server.name}: restart #{number} of #{@signals.size}, by #{signal}, took #{seconds} s"
        sleep @pause
      end
    end

    def succeeded?(request) = request.status == SUCCESS[request.verb]

    def count_requests(requests, broken)
      failures = requests.reject { |request| succeeded?(request) }.map { |request| "#{request.verb} #{request.status}" }
      { requests: requests.size, slowest: requests.map(&:seconds).max,
        failed: count("failed requests", failures + (["broken exchange"] * broken)) }
    end

    def count_receipts(requests)
      response = Net::HTTP.get_response(URI(@server.url("/receipts")))
      response.is_a?(Net::HTTPOK) or raise Error, "GET /receipts gave #{response.code}:\n#{@server.log}"
      recorded = JSON.parse(response.body)
      posts = requests.select { |request| request.verb == "POST" }
      { repeated: posts.count { |post| recorded.fetch(post.token, 0) > 1 },
        lost: posts.count { |post| succeeded?(post) && !recorded.key?(post.token) } }
    end

    def count_leftovers(leftovers)
      processes = leftovers.processes
      descriptors = leftovers.descriptors
      @server.stop
      { descriptors: count("descriptors left over", descriptors),
        processes: count("processes left over", processes | leftovers.survivors) }
    end

    # Says what was found, so that a miss can be traced.
    def count(label, findings)
      details = findings.tally.map { |finding, times| times == 1 ? finding : "#{finding} (#{times})" }
      warn "#{@server.name}, #{label}: #{details.join(", ")}" if findings.any?
      findings.size
    end
  end
end
