# frozen_string_literal: true

require "concurrent/utility/processor_counter"

module Oncilla
  module Bench
    # The processors of the server and of the load tool. A list such as "0-3,6" pins one, and nil leaves it all of them.
    # @api private
    class Processors
      def self.numbers(list)
        list.split(",").flat_map do |range|
          numbers = (range.to_i..range[/\d+\z/].to_i).to_a
          numbers.any? ? numbers : raise(ConfigError, "#{range.inspect} runs backwards. Put the lower processor first.")
        end.uniq
      end

      def initialize(server, load)
        @server = server && Processors.numbers(server)
        @load = load && Processors.numbers(load)
      end

      def for_server = @server&.size || all

      def for_load = @load&.size || all

      # How many they have between them, or nil if they share none.
      def shared
        server = @server
        load = @load
        return all unless server && load

        (server | load).size if server.intersect?(load)
      end

      # taskset takes a list if any of it is there.
      def check(allowed)
        absent = [*@server, *@load] - Processors.numbers(allowed)
        raise ConfigError, "processor #{absent.first} is not available. Choose from #{allowed}." if absent.any?
      end

      private

      def all = [Concurrent.available_processor_count.floor, 1].max
    end
  end
end
