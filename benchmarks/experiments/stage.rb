# frozen_string_literal: true

require "oncilla/bench/child"
require "socket"

module Bench
  # Installs the peers, and provides what the experiments' apps need: a database and the upstream service.
  module ExperimentStage
    GEMFILE = File.join(ROOT, "gemfiles/peers.gemfile")
    BUN = File.join(ROOT, "tmp/bun")
    RAPTOR = File.join(ROOT, "tmp/raptor")
    UNDERTOW = File.join(ROOT, "tmp/undertow")
    UPSTREAM_CPU = "1"

    class << self
      # Yields the variables for `oncilla bench`.
      def prepare(all_peers:)
        install_bun
        peers = all_peers ? { **raptor, **undertow } : {}
        RailsExample.prepare(gemfile: GEMFILE) do |rails, _version|
          env = Bundler.original_env.merge(rails.fetch(:env), peers, "PATH" => path)
          upstream(env) { |url| yield env.merge("UPSTREAM" => url) }
        end
      end

      private

      def path
        k6 = File.dirname(IO.popen([File.join(ROOT, "bin/support/install-tool"), "k6"], &:read))
        ["#{BUN}/node_modules/.bin", k6, ENV.fetch("PATH")].join(":")
      end

      def install_bun
        return if File.exist?("#{BUN}/node_modules/.bin/bun")

        system("npm", "install", "--silent", "--prefix", BUN, "bun") or raise Error, "npm could not install Bun"
      end

      # It needs Ruby 4.0, and none of this bundle's variables.
      def raptor
        ruby = ENV.fetch("RUBY_4", "#{RAPTOR}/ruby")
        path = "#{ruby}/bin:/usr/bin:/bin"
        File.exist?("#{RAPTOR}/gems/bin/raptor") || Bundler.with_unbundled_env do
          system("#{ROOT}/.ci/install-ruby", "4.0.6", ruby) &&
            system({ "PATH" => path }, "gem", "install", "--no-document", "--install-dir", "#{RAPTOR}/gems", "raptor")
        end or raise Error, "Could not install Raptor"
        { "RAPTOR" => "env -i PATH=#{path} GEM_PATH=#{RAPTOR}/gems RUBY_YJIT_ENABLE=1 #{RAPTOR}/gems/bin/raptor",
          "RAPTOR_STATS" => "#{RAPTOR}/stats.json" }
      end

      def undertow
        return { "UNDERTOW" => UNDERTOW } if Dir.glob("undertow-core*.jar", base: UNDERTOW).any?

        raise Error, "Put the jars of undertow-core and of its dependencies in #{UNDERTOW}"
      end

      def upstream(env)
        port, = Server.free_ports(1)
        Oncilla::Bench::Child.run(%w[bun upstream.js], env: env.merge("PORT" => port.to_s), cpus: UPSTREAM_CPU,
                                                       folder: File.join(ROOT, "benchmarks/apps"),
                                                       log: File.join(BUN, "upstream.log"), stop_timeout: 1) do |bun|
          Bench.poll(10) { listening?(port) } or raise Error, "The upstream service #{bun.fate}"
          yield "http://127.0.0.1:#{port}"
        end
      end

      def listening?(port)
        TCPSocket.open("127.0.0.1", port) { true }
      rescue Errno::ECONNREFUSED
        false
      end
    end
  end
end
