# frozen_string_literal: true

# Target: offered ten times a limit, a worker's memory stays within the cap, and an ordinary client is answered.

require_relative "support/bench"
require_relative "support/crowd"

KIB = 1024
MIB = KIB * KIB
SPOOLED = /oncilla-\w+ \(deleted\)/
# On a busy machine, the last of a crowd can arrive after the first has timed out.
PATIENT = "first_data_timeout 600; body_timeout 600; write_timeout 600; linger_timeout 600; worker_shutdown_timeout 0"

flags = Bench::Flags.parse(
  "The peak resident memory that ten times each limit adds, and the wait of an ordinary client meanwhile.",
  rounds: [3, "Measurements of each limit"], only: ["", "Text that a limit's label must contain"]
)

def head(target, fields = "", verb: "GET") = "#{verb} #{target} HTTP/1.1\r\nHost: a\r\n#{fields}\r\n"

def upload(size) = [head("/", "Content-Length: #{size + 1}\r\n", verb: "POST"), "a" * size]

def refused(status, *pieces) = ->(crowd) { crowd.send_each(100, *pieces) && crowd.await_status(status) }

# The bound is the cap in MiB, with a tenth more for the allocator, 8 MiB for Ruby's own growth and 2 KiB a client.
def trial(cap:, clients:, config: "", bystander: 200, &load)
  { mebibytes: cap + (cap / 10) + 8 + (clients * 2 / KIB), config:, bystander:, load: }
end

trials = {
  "target_limit" => trial(cap: 0, clients: 100, &refused(414, head("/#{"a" * 320 * KIB}"))),
  "head_limit" => trial(cap: 0, clients: 100, &refused(431, head("/", "A: #{"a" * 1280 * KIB}\r\n"))),
  "field_limit" => trial(cap: 0, clients: 100, &refused(431, head("/", "A: a\r\n" * 5120))),
  "http_content_length_limit" =>
    trial(cap: 0, clients: 100, &refused(413, head("/", "Content-Length: #{40 * KIB * MIB}\r\n"), "a" * MIB)),
  "head_memory_limit" => trial(cap: 64, clients: 5462) do |crowd|
    crowd.send_each(5462, head("/", "A: #{"a" * 120 * KIB}").chop)
    crowd.await_status(503, 4900)
  end,
  "spool_threshold" => trial(cap: 100, clients: 100) do |crowd|
    crowd.send_each(100, *upload(10 * MIB))
    crowd.await_descriptors(100, SPOOLED)
  end,
  "spool_memory_limit, uploads" => trial(cap: 128, clients: 2560) do |crowd|
    crowd.send_each(2560, *upload(512 * KIB))
    crowd.await_descriptors(2560 - 256, SPOOLED)
  end,
  "spool_memory_limit, output" => trial(cap: 128, clients: 2560) do |crowd|
    crowd.send_each(2560, head("/bytes?#{512 * KIB}"))
    crowd.await_status(200)
  end,
  "spool_disk_limit" => trial(cap: 128, clients: 640, config: "spool_disk_limit '128MiB'") do |crowd|
    crowd.send_each(640, *upload(4 * MIB))
    crowd.await_status(503, 640 - 64)
  end,
  "stream_buffer_limit" => trial(cap: 10, clients: 10) do |crowd|
    crowd.send_each(10, head("/stream"))
    crowd.await_descriptors(10, SPOOLED)
    sleep 3 # Time in which an unchecked stream would write gigabytes.
  end,
  "queue_limit" => trial(cap: 0, clients: 10_000, config: "threads 1; queue_limit 1000", bystander: 503) do |crowd|
    crowd.send_each(10_000, head("/hold"))
    crowd.await_status(503, 8999)
  end,
  # Ruby lets up to 32 MiB of strings gather before it collects them.
  "response_cache, bytes" => trial(cap: 64 + 32, clients: 1, config: "response_cache true") do |crowd|
    crowd.ask_for_distinct(10_000, "/public?#{64 * KIB}")
  end,
  "response_cache, a million URLs" => trial(cap: 16, clients: 1, config: "response_cache '16MiB'") do |crowd|
    crowd.ask_for_distinct(1_000_000, "/public?1000")
  end,
  "client_connection_limit" => trial(cap: 0, clients: 2560, config: "client_connection_limit 256") do |crowd|
    crowd.send_each(2560, from: "127.0.0.2")
    crowd.await_status(429, 2560 - 256)
  end,
  "Endless pipelining" => trial(cap: 64 + 32, clients: 1000) { |crowd| crowd.flood(1000, head("/bytes?16384") * 2000) },
  "slowhttptest, heads" => trial(cap: 0, clients: 10_000) { |crowd| crowd.slowhttptest(10_000, "-H", "/") },
  "slowhttptest, bodies" => trial(cap: 8, clients: 10_000) { |crowd| crowd.slowhttptest(10_000, "-B", "/") },
  "slowhttptest, readers" => trial(cap: 128, clients: 5120) do |crowd|
    crowd.slowhttptest(5120, "-X", "/bytes?#{256 * KIB}", *%w[-w 512 -y 1024 -z 32])
    crowd.await_descriptors(5120 - 512, SPOOLED)
  end
}

def measure(config:, bystander:, load:, **)
  Bench::Server.run("oncilla", rackup: Bench.app("limits"), config: "#{PATIENT}\n#{config}") do |server|
    Bench::Crowd.gather(server) { |crowd| crowd.time_bystander(200) }
    Bench::Crowd.gather(server) do |crowd|
      wait = nil
      growth = server.memory.peak_growth do
        load.call(crowd)
        wait = crowd.time_bystander(bystander)
      end
      { memory: growth.fdiv(MIB), wait: wait * 1000 }
    end
  end
end

Bench.main do
  Bench.allow_descriptors(11_000)
  chosen = trials.select { |label, _| label.include?(flags.only) }
  raise Bench::Error, "No limit's label contains #{flags.only.inspect}" if chosen.empty?

  chosen.each_with_object(Bench::Report.new("Ten times each limit", flags)) do |(label, trial), report|
    samples = Bench::Samples.interleave_many(%w[oncilla], rounds: flags.rounds) { measure(**trial) }
    report.add("#{label}: MiB added", samples.fetch(:memory), Bench::Target.new(:max, :<=, trial.fetch(:mebibytes)))
    report.add("#{label}: ms for a bystander", samples.fetch(:wait))
  end
end
