# frozen_string_literal: true

# Targets: on one core, a cached asset at 0.9 of nginx's rate and three times Thruster's, and a compressed page at a
# higher rate than Thruster with Puma, in less memory.

require "zlib"

require_relative "support/bench"
require_relative "support/thruster"

arguments = ARGV.dup
flags = Bench::Flags.parse(
  "Assets and a compressed page, beside Thruster with Puma, and nginx.",
  rounds: [15, "Turns of each server"], server_cpus: ["0", "CPUs for the server, as a list for taskset"],
  **Bench::Wrk::FLAGS, seconds: [1, "Length of a measurement"], connections: [32, "Kept-alive connections"]
)
Bench::Thruster.isolate(arguments) { Bench::RailsExample.prepare { nil } }

GZIP = ["Accept-Encoding: gzip"].freeze
ASSET = "/a.js"
ROWS = { plain: "A 20 KB asset a second", gzip: "The same in gzip" }.freeze

def rate(url, flags, seconds, headers = [])
  sleep 0.2 # The last turn has requests left over.
  Bench::Wrk.run(url, seconds:, connections: flags.connections, cpus: flags.client_cpus, headers:)
end

def assets(url, *load) = { plain: rate("#{url}#{ASSET}", *load), gzip: rate("#{url}#{ASSET}", *load, GZIP) }

def rails(server, *load)
  page = rate(server.url("/manual"), *load, GZIP)
  { page:, memory: server.processes.pss / 1e6, **assets(server.url(""), *load) }
end

# Yields name => a lambda that takes the flags and the seconds, and measures that server.
def serve(folder, cpus:, **app)
  Bench::Server.run("oncilla", **app, cpus:, config: "threads 3, 3; compress true; response_cache true") do |oncilla|
    Bench::Thruster.run("thruster", **app, cpus:, config: "threads 3, 3") do |thruster|
      Bench::Nginx.serve("#{folder}/nginx", cpus:) do |nginx|
        yield "oncilla" => ->(*load) { rails(oncilla, *load) }, "thruster" => ->(*load) { rails(thruster, *load) },
              "nginx" => ->(*load) { assets(nginx, *load) }
      end
    end
  end
end

Bench.main do
  Dir.mktmpdir("oncilla-bench") do |folder|
    script = File.binread(Dir["#{Bench::ROOT}/lib/**/vendor/*.js"].first, 20_000)
    File.binwrite("#{folder}#{ASSET}", script)
    Dir.mkdir("#{folder}/nginx")
    File.binwrite("#{folder}/nginx#{ASSET}", script)
    File.binwrite("#{folder}/nginx#{ASSET}.gz", Zlib.gzip(script, level: 9))
    Bench::RailsExample.prepare do |app|
      app = { rackup: Bench.app("edge_rails"), env: app[:env].merge("ASSETS_PATH" => folder) }
      samples = serve(folder, cpus: flags.server_cpus, **app) do |servers|
        servers.each_value { |measure| measure.call(flags, flags.warmup) }
        Bench::Samples.interleave_many(servers.keys, rounds: flags.rounds) { servers[_1].call(flags, flags.seconds) }
      end
      report = Bench::Report.new("Without a proxy", flags, peer: "peer")
      beside = ->(key, peer) { samples[key].then { { "oncilla" => _1["oncilla"], "peer" => _1[peer] } } }
      ROWS.each do |key, label|
        report.add("#{label}, beside nginx", beside.call(key, "nginx"), Bench::Target.new(:ratio, :>=, 0.9))
        report.add("#{label}, beside Thruster", beside.call(key, "thruster"), Bench::Target.new(:ratio, :>=, 3))
      end
      report.add("A 100 KB page in gzip, beside Thruster", beside.call(:page, "thruster"),
                 Bench::Target.new(:ratio, :>, 1))
      report.add("MB after that", beside.call(:memory, "thruster"), Bench::Target.new(:ratio, :<, 1))
    end
  end
end
