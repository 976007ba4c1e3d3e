# frozen_string_literal: true

# Targets: on one core, a fixed response over HTTP/2 at our own HTTP/1.1 rate or more, above Itsi's and Falcon's, and
# five times Thruster's. A page with 50 cached assets no slower than through Thruster.

require_relative "support/bench"
require_relative "support/h2_peer"
require_relative "support/h2load"
require_relative "support/thruster"
require "ferrum"

arguments = ARGV.dup
flags = Bench::Flags.parse(
  "HTTP/2 over TLS, beside HTTP/1.1, Itsi, Falcon, and Thruster with Puma.",
  rounds: [3, "Measurements of each server"], seconds: [3, "Length of a measurement"],
  warmup: [1, "Seconds of load before it"], server_cpus: ["0", "CPUs for the server, as a list for taskset"],
  client_cpus: ["1", "CPUs for h2load"], loads: [61, "Loads of the page from each server"]
)
PEERS = { "BUNDLE_GEMFILE" => Bench::H2Peer::GEMFILE }.freeze
HOST = Bench::H2load::HOST
Bench::Thruster.isolate(arguments) do
  Bundler.with_original_env { system(PEERS, "bundle", "install", "--quiet", exception: true) }
end

# Returns the paths of the certificate and the key. Thruster reads both from a file with the host's name.
def certify(folder)
  cert, key = Bench.certify(folder, HOST).values
  File.write("#{folder}/#{HOST}", File.read(key) + File.read(cert))
  [cert, key]
end

def serve(name, folder, files, flags, &)
  shared = { rackup: Bench.app("gallery"), scheme: "ssl", cpus: flags.server_cpus, config: "threads 5, 5" }
  case name
  when "itsi", "falcon" then Bench::H2Peer.run(name, **shared, rackup: Bench.app("hello"), args: files, env: PEERS, &)
  when "thruster" then Bench::Thruster.run(name, **shared, env: { "TLS_DOMAIN" => HOST, "STORAGE_PATH" => folder }, &)
  else
    Bench::Server.run("oncilla", **shared, query: "?cert=#{files[0]}&key=#{files[1]}",
                                           config: "threads 5, 5; http2 true; response_cache true; compress true", &)
  end
end

# In milliseconds.
def page_load(page, server)
  page.go_to(server.url("/page").sub("127.0.0.1", HOST))
  sizes, took = page.evaluate('[performance.getEntriesByType("resource").map((each) => each.decodedBodySize), ' \
                              'performance.getEntriesByType("navigation")[0].loadEventStart]')
  sizes.count { _1 > 20_000 } == 50 ? took : raise(Bench::Error, "#{server.name} did not give every script")
end

# The browser takes most of the time, and its speed drifts, so the servers take turns load by load.
def page_loads(browser, folder, files, flags)
  page = browser.create_page
  page.network.cache(disable: true)
  serve("oncilla", folder, files, flags) do |oncilla|
    serve("thruster", folder, files, flags) do |thruster|
      servers = { "oncilla" => oncilla, "thruster" => thruster }.each_value { |server| page_load(page, server) }
      Bench::Samples.interleave(servers.keys, rounds: flags.loads) { |name| page_load(page, servers[name]) }
    end
  end
end

Bench.main do
  switches = { "no-sandbox" => nil, "no-proxy-server" => nil, "ignore-certificate-errors" => nil,
               "host-resolver-rules" => "MAP #{HOST} 127.0.0.1" }
  browser = Ferrum::Browser.new(browser_options: switches, process_timeout: 60, timeout: 30)
  rates, times = Dir.mktmpdir("oncilla-bench") do |folder|
    files = certify(folder)
    rates = Bench::Samples.interleave(%w[oncilla http1 itsi falcon thruster], rounds: flags.rounds) do |name|
      serve(name, folder, files, flags) do |server|
        Bench::H2load.rate(server, flags, connections: 10, streams: 32, http1: name == "http1")
      end
    end
    [rates, page_loads(browser, folder, files, flags)]
  end
  beside = ->(samples, peer) { { "oncilla" => samples["oncilla"], "peer" => samples[peer] } }
  report = Bench::Report.new("HTTP/2", flags, peer: "peer")
  { "http1" => 1, "itsi" => 1, "falcon" => 1, "thruster" => 5 }.each do |peer, ratio|
    report.add("Requests a second, beside #{peer}", beside.call(rates, peer), Bench::Target.new(:ratio, :>=, ratio))
  end
  report.add("ms for a page, beside thruster", beside.call(times, "thruster"), Bench::Target.new(:ratio, :<=, 1))
ensure
  browser&.quit
end
