# frozen_string_literal: true

require_relative "plan/fields"
require_relative "plan/plan_file"
require_relative "plan/processors"
require_relative "plan/setup"
require_relative "plan/traffic"

module Oncilla
  # `oncilla bench`. A serving process never loads it.
  module Bench
    # What to compare, and under which load.
    # @api private
    class Plan
      # One level of load. `rate` is nil unless arrivals are fixed.
      Point = Struct.new(:traffic, :concurrency, :rate)

      USUAL_CONCURRENCY = [1, 10, 50].freeze

      attr_reader :processors

      # Values are those of Fields, parsed. `commands` are servers beside the others.
      def initialize(commands: [], **values)
        @values = Fields::DEFAULTS.merge(values).freeze
        @commands = commands
        @processors = Processors.new(server_cpus, load_cpus)
        check
      end

      def think = @values.fetch(:think)
      def requests = @values.fetch(:requests)
      def repeats = @values.fetch(:repeats)
      def noise = @values.fetch(:noise)
      def timeout = @values.fetch(:timeout)
      def boot_timeout = @values.fetch(:boot_timeout)
      def stop_timeout = @values.fetch(:stop_timeout)
      def server_cpus = @values.fetch(:server_cpus)
      def load_cpus = @values.fetch(:load_cpus)
      def environment = @values.fetch(:environment)

      def env = @values[:env].to_h

      # wrk counts in whole seconds.
      def seconds = @values.fetch(:seconds).ceil

      def warmup = @values.fetch(:warmup).ceil

      def rackup = File.expand_path(@values.fetch(:rackup))

      def folder = File.dirname(rackup)

      def gemfile
        return File.expand_path(@values.fetch(:gemfile)) if @values[:gemfile]

        %w[Gemfile gems.rb].map { |name| File.join(folder, name) }.find { |path| File.file?(path) }
      end

      def title = @values[:title] || File.basename(folder)

      # Whether the load sets the rate, and not the server.
      def paced? = think.positive? || !@values[:rate].nil?

      def goal = @values[:goal] || (paced? ? :p95 : :rate)

      # `installed` names the servers to take if the plan names none.
      def setups(installed)
        entries = @values[:servers] || (["oncilla"] | installed).map { |name| { name: } }
        workers = @values[:workers] || up_to(processors.for_server)
        distinct((entries + @commands).flat_map { Setup.sweep(_1, workers:, threads: @values[:threads], env:) }, :label)
      end

      def traffics
        common = @values.slice(:method, :headers, :body, :status)
        @traffics ||= distinct(@values.fetch(:paths).map { |entry| Traffic.new(entry, common) }, :name)
      end

      def points = traffics.product(concurrency, @values[:rate]&.sort || [nil]).map { Point.new(*_1) }

      def most_connections = concurrency.fetch(-1)

      # Without headers, bodies and variables, which hold secrets.
      def to_h
        { environment:, seconds:, requests:, warmup:, repeats:, think:, timeout:, goal: goal.to_s, noise:,
          server_cpus:, load_cpus:, contested_processors: processors.shared }
      end

      private

      def check
        raise ConfigError, "requests needs a warmup, whose rate gives the length." if requests && warmup.zero?
        return unless think.positive? && @values[:rate]

        raise ConfigError, "think and rate exclude each other: a fixed rate leaves users no pause to take. Choose one."
      end

      # At a fixed rate, so many users can each wait a second for an answer.
      def concurrency = @values[:concurrency]&.sort || @values[:rate]&.max(1) || USUAL_CONCURRENCY

      def up_to(most) = Enumerator.produce(1) { _1 * 2 }.take_while { _1 < most } << most

      def distinct(items, key)
        twice = items.map { |item| item.public_send(key) }.tally.find { |_, count| count > 1 } or return items
        raise ConfigError, "#{twice.first.inspect} is in the plan twice. Remove one, or give it its own `#{key}`."
      end
    end
  end
end
