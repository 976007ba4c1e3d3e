# frozen_string_literal: true

# Targets: restarts under HTTP/2 load lose no request that was accepted, and an idle connection costs at most 32 KiB.

require_relative "support/bench"
require_relative "support/h2load"
require "minitest"
require_relative "../test/support/h2_client"

flags = Bench::Flags.parse(
  "Restarts under HTTP/2 load, the memory of idle connections, and the balance of two workers.",
  restarts: [50, "Restarts, hot and phased in turn"], seconds: [3, "Length of a measurement"],
  warmup: [1, "Seconds of load before it"], client_cpus: ["0,1", "CPUs for h2load"]
)
HTTP2 = "http2 true; threads 5, 5"

# Keeps eight requests in flight, as far as GOAWAY allows, and tallies how each ends.
class Visitor < H2Client
  def visit(tally, &going_on)
    open = []
    until open.push(*Array.new(goaways.empty? && going_on.call ? 8 - open.size : 0) { start("/") }).empty?
      id = open.shift
      result = answer(id) { _1.ending || goaways.any? { |last, _| last < id } }
      tally[result.ending == :complete && result.status == 200 ? :answered : :lost] += 1
    end
  rescue Minitest::Assertion, SystemCallError
    tally[:lost] += open.size + 1
  ensure
    close
  end

  private

  def note(frame, answer)
    super
    send_frame(:ping, 0, frame.payload, ACK) if frame.type == :ping
  end
end

def restarts(count)
  Bench::Server.run("oncilla", rackup: Bench.app("hello"), config: HTTP2, workers: 2) do |server|
    tallies = Array.new(4) { Hash.new(0) }
    going_on = true
    visitors = tallies.map { |tally| Thread.new { Visitor.new(server.url).visit(tally) { going_on } while going_on } }
    count.times { |number| server.restart(number.even? ? "USR1" : "USR2") }
    going_on = false
    visitors.each(&:join)
    %i[answered lost].to_h { |key| [key, tallies.sum { _1[key] }] }
  end
end

def idle_kibibytes(count)
  Bench::Server.run("oncilla", rackup: Bench.app("hello"), config: HTTP2) do |server|
    connect = ->(number) { Array.new(number) { H2Client.new(server.url).tap { _1.get("/") } } }
    clients = connect.call(count)
    before = server.memory.rss
    clients += connect.call(count)
    (server.memory.rss - before).fdiv(count * 1024).tap { clients.each(&:close) }
  end
end

def balance(flags)
  env = { "COMPUTE_STEPS" => "100000" }
  Bench::Server.run("oncilla", rackup: Bench.app("compute"), config: HTTP2, workers: 2, env:) do |server|
    usual = Bench::H2load.rate(server, flags, connections: 16, streams: 1, http1: true)
    [1, 2, 16].to_h { [_1, Bench::H2load.rate(server, flags, connections: _1, streams: 16 / _1) / usual] }
  end
end

Bench.main do
  Bench.allow_descriptors(5000)
  report = Bench::Report.new("HTTP/2 on workers", flags)
  add = ->(label, value, *target) { report.add(label, { "oncilla" => Bench::Samples.new([value]) }, *target) }
  tally = restarts(flags.restarts)
  add.call("Requests answered through the restarts", tally[:answered])
  add.call("Requests lost", tally[:lost], Bench::Target.new(:max, :<=, 0))
  add.call("KiB for an idle connection", idle_kibibytes(2000), Bench::Target.new(:max, :<=, 32))
  balance(flags).each { |count, ratio| add.call("Rate of #{count} connections, to HTTP/1.1's", ratio) }
  report
end
