# frozen_string_literal: true

module Oncilla
  module Report
    class Advice
      # What a log says about making workers warm: YJIT, the sizes of the heaps, and the paths to replay.
      # @api private
      class Warmth
        HEAPS = 5
        SLOT_STEP = 10_000
        # Larger heaps cost memory, so they are not advised for less of the CPU time than this.
        NOTABLE_GC = 0.03
        MOST_PATHS = 20
        # The log can have any number of each.
        MOST_ROUTES = 1000
        PATHS_FOR_A_ROUTE = 50
        # A path that is seen less often may hold a token, or do something.
        FEWEST_VISITS = 3
        # Not cut short by the log, and read by `warm_up` as one path.
        REPLAYABLE = %r{\A(?!.*://)/[!-~&&[^*,#]]{0,1000}\z}

        Route = Struct.new(:cpu_ms, :visits)

        def initialize
          @sizes = Array.new(HEAPS) { Hash.new(0) }
          @routes = {}
          @cpu = @gc = 0.0
          @yjit = @yjit_at = nil
          @has_paths = false
        end

        def add(record)
          @cpu += record.cpu_ms.to_f
          @gc += record.gc_ms.to_f
          note_yjit(record)
          @sizes.zip(record.heap_slots.to_a) do |seen, slots|
            seen[slots.fdiv(SLOT_STEP).ceil * SLOT_STEP] += 1 if slots
          end
          note_path(record)
        end

        def paths? = @has_paths

        def gc_share = @cpu.zero? ? 0.0 : [@gc / @cpu, 1.0].min

        # Name => value, for the server's environment.
        def variables = heap_variables.merge(@yjit == false ? { "RUBY_YJIT_ENABLE" => "1" } : {})

        # The most visited of each route, for the routes that compute most.
        def paths
          best = @routes.values.sort_by { |route| -route.cpu_ms }.filter_map { |route| route.visits.max_by(&:last) }
          best.select { |_, visits| visits >= FEWEST_VISITS }.map(&:first).uniq.take(MOST_PATHS)
        end

        def config_line = ("warm_up #{paths.map(&:dump).join(", ")}" if paths.any?)

        # For `oncilla bench`. It measures from the first request, which is where these help most.
        def plan
          require "yaml"
          advised = { "name" => "oncilla", "label" => "advised", "env" => variables, "config" => config_line }.compact
          YAML.dump({ "warmup" => 0, "servers" => [{ "name" => "oncilla", "label" => "as it is" }, advised],
                      "paths" => [{ "name" => "pages", "mix" => paths.any? ? paths : ["/"] }] })
        end

        def to_h = { gc_percentage: (gc_share * 100).round(2), env: variables, warm_up: paths }

        private

        # The size at which each has settled, which the median is once the log is longer than the warm-up.
        def heap_variables
          return {} if gc_share < NOTABLE_GC

          @sizes.each_with_index.filter_map do |seen, heap|
            left = seen.values.sum / 2
            median, = seen.sort.find { |_, count| (left -= count).negative? }
            ["RUBY_GC_HEAP_#{heap}_INIT_SLOTS", median.to_s] if median && median > SLOT_STEP
          end.to_h
        end

        def note_yjit(record)
          return if record.yjit.nil? || record.time < @yjit_at.to_s

          @yjit = record.yjit
          @yjit_at = record.time
        end

        def note_path(record)
          path = record.path or return
          @has_paths = true
          return unless record.request_method == "GET" && record.status == 200 && !record.query?
          return unless path.ascii_only? && REPLAYABLE.match?(path)

          visit(route_of(record), path, record.cpu_ms.to_f)
        end

        def route_of(record)
          @routes = @routes.max_by(MOST_ROUTES / 2) { |_, route| route.cpu_ms }.to_h if @routes.size >= MOST_ROUTES
          @routes[record.route] ||= Route.new(0.0, {})
        end

        def visit(route, path, cpu_ms)
          route.cpu_ms += cpu_ms
          visits = route.visits
          route.visits = visits = visits.max_by(PATHS_FOR_A_ROUTE / 2, &:last).to_h if visits.size >= PATHS_FOR_A_ROUTE
          visits[path] = visits.fetch(path, 0) + 1
        end
      end
    end
  end
end
