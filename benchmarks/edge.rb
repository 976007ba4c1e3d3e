# frozen_string_literal: true

# Targets: on one core, a cached asset at 0.9 of nginx's rate and three times Thruster's, and a compressed page at a
# higher rate than Thruster with Puma, in less memory.

require "zlib"

require_relative "support/bench"
require_relative "support/thruster"

arguments = ARGV.dup
flags = Bench::Flags.parse(
  "Assets and a compressed page, beside Thruster with Puma, and nginx.",
  rounds: [3, "Measurements of each server"], server_cpus: ["0", "CPUs for the server, as a list for taskset"],
  **Bench::Wrk::FLAGS
)
Bench::Thruster.isolate(arguments) { Bench::RailsExample.prepare { nil } }

GZIP = ["Accept-Encoding: gzip"].freeze
ASSET = "/a.js"
ROWS = { plain: "A 20 KB asset a second", gzip: "The same in gzip" }.freeze

def assets(url, flags) = { plain: Bench::Wrk.rate(url, flags), gzip: Bench::Wrk.rate(url, flags, headers: GZIP) }

def rails(name, flags, **app)
  kind, config = name == "oncilla" ? [Bench::Server, "compress true; response_cache true"] : [Bench::Thruster, ""]
  kind.run(name, **app, config: "threads 3, 3; #{config}", cpus: flags.server_cpus) do |server|
    page = Bench::Wrk.rate(server.url("/manual"), flags, headers: GZIP)
    { page:, memory: server.processes.pss / 1e6, **assets(server.url(ASSET), flags) }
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
      samples = Bench::Samples.interleave_many(%w[oncilla thruster nginx], rounds: flags.rounds) do |name|
        next rails(name, flags, **app) unless name == "nginx"

        Bench::Nginx.serve("#{folder}/nginx", cpus: flags.server_cpus) { assets("#{_1}#{ASSET}", flags) }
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
