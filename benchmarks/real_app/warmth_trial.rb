# frozen_string_literal: true

require_relative "../support/pitchfork"
require_relative "player"
require_relative "traffic"

module Bench
  module RealApp
    # What templates gain on the forum: memory after a number of requests, and the speed of the first ones.
    class WarmthTrial
      THREADED = "threads 3, 3\npreload_app!"
      CLIENTS = 8
      # A new server and a warm one take turns with so many requests, since the machine's speed drifts.
      TURN = 20

      def initialize(forum, flags)
        @forum = forum
        @flags = flags
        @traffic = Traffic.new(forum.pages)
      end

      def add_to(report)
        serve("oncilla") do |server|
          plain = megabytes_after_load(server)
          add_first_requests(report, server) if @flags.parts.include?("first_requests")
          server.stop # Or it would share the libraries' pages with the others.
          add_memory(report, plain) if @flags.parts.include?("memory")
        end
      end

      private

      def serve(name, config = nil, &)
        lines = name == "pitchfork" ? [config] : [THREADED, config, (@flags.oncilla_config if name == "oncilla")]
        options = @forum.server_options(checkout: ROOT, pool: 5)
        options[:env]["RUBY_YJIT_ENABLE"] = nil # Rails turns it on after its boot, and so compiles less.
        (name == "pitchfork" ? Pitchfork : Server).run(name,
                                                       **options, config: lines.join("\n"), workers: @flags.workers, &)
      end

      def play(server, schedule, clients:)
        Player.new(server.port, schedule, clients:).play.outcomes.tap do |outcomes|
          fault = outcomes.find(&:fault)&.fault
          raise Error, "#{server.name}: #{fault}. Its log ends:\n#{server.log.lines.last(20).join}" if fault
        end
      end

      def megabytes_after_load(server)
        play(server, @traffic.flood(@flags.requests, seed: 1), clients: CLIENTS)
        warn server.log.lines.grep(/template|mold/i)
        (server.processes.pss / 1e6).tap { |size| warn "#{server.name}: #{size.round} MB" }
      end

      def add_memory(report, plain)
        counts = @flags.refork_after
        preloaded, reforked = [true, false].map do |preload|
          serve("oncilla", "refork_after #{counts}\npreload_app! #{preload}") { megabytes_after_load(_1) }
        end
        puma = serve("puma") { megabytes_after_load(_1) }
        pitchfork = serve("pitchfork",
                          "refork_after [#{counts}, false]\nafter_mold_fork { |_, _| Process.warmup }") do |server|
          megabytes_after_load(server)
        end
        add(report, "PSS with no setting beside Puma's, MB", plain, puma, 0.95)
        { "preloaded" => preloaded, "not preloaded" => reforked }.each do |label, own|
          add(report, "PSS with refork_after, #{label}, beside Puma's, MB", own, puma, 0.67)
          add(report, "PSS with refork_after, #{label}, beside Pitchfork's, MB", own, pitchfork, 1)
        end
      end

      def add_first_requests(report, warm)
        { "without warm_up" => [nil, nil], "with warm_up" => [warm_up, 1.2] }.each do |label, (config, bound)|
          serve("oncilla", config) do |fresh|
            warn fresh.log.lines.grep(/warm(ed |_)up/)
            add(report, "First #{@flags.first} requests #{label} beside a warm server's, mean ms", *means(fresh, warm),
                bound)
          end
        end
      end

      # One page of each kind, as a user would list them.
      def warm_up
        lines = @forum.pages.values.map do |page|
          request = page.fetch(:requests).first
          "warm_up #{request.fetch(:path).dump}, headers: { cookie: #{request[:cookie].inspect} }"
        end
        [*lines, "warm_up_budget #{@flags.budget}"].join("\n")
      end

      # Caches outside the workers favour the server that comes second, so they take turns in that too.
      def means(*servers)
        outcomes = servers.to_h { |server| [server, []] }
        @traffic.flood(@flags.first, seed: 2).each_slice(TURN).with_index do |schedule, turn|
          servers.rotate(turn).each { |server| outcomes[server].concat(play(server, schedule, clients: 2)) }
        end
        outcomes.values.map { |all| all.sum(&:milliseconds) / all.size }
      end

      def add(report, label, own, other, bound)
        report.add(label, { "oncilla" => Samples.new([own]), "peer" => Samples.new([other]) },
                   bound && Target.new(:ratio, :<=, bound))
      end
    end
  end
end
