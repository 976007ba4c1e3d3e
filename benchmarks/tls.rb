# frozen_string_literal: true

# Target: on one core, a fixed response over kept-alive TLS at twice Puma's rate or more.

require_relative "support/bench"

flags = Bench::Flags.parse(
  "The request rate for a fixed response over kept-alive TLS.",
  rounds: [3, "Measurements of each server"], threads: [5, "App threads of each server"],
  server_cpus: ["0", "CPUs for the server, as a list for taskset"], **Bench::Wrk::FLAGS,
  seconds: [5, "Length of a measurement"], warmup: [1, "Seconds of load before it"]
)
setup = { rackup: Bench.app("hello"), cpus: flags.server_cpus, scheme: "ssl",
          config: "threads #{flags.threads}, #{flags.threads}\nmax_keep_alive #{1 << 30}" }

Bench.main do
  rates = Dir.mktmpdir("oncilla-bench") do |dir|
    query = "?#{URI.encode_www_form(**Bench.certify(dir), ssl_ciphersuites: "TLS_AES_128_GCM_SHA256")}"
    Bench::Samples.interleave(Bench::Server::NAMES, rounds: flags.rounds) do |name|
      Bench::Server.run(name, **setup, query:) { |server| Bench::Wrk.rate(server.url, flags) }
    end
  end

  Bench::Report.new("A fixed response over TLS", flags)
               .add("Requests a second", rates, Bench::Target.new(:ratio, :>=, 2))
end
