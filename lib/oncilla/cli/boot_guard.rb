# frozen_string_literal: true

module Oncilla
  module CLI
    # Stops a config file just before it boots the application, whose initializers may write anywhere.
    # @api private
    class BootGuard
      def initialize(loader)
        @loader = loader
      end

      # Returns the block's value. If the block had to be stopped, returns nil and `position` tells where.
      def watch
        trace = TracePoint.new(:script_compiled, :call) { |event| stop if boot?(event) }
        catch(self) do
          trace.enable
          yield
        ensure
          trace.disable
        end
      end

      # The line of a config file that led to the boot, as "path:line".
      def position
        paths = @loader.paths
        @frames&.each do |frame|
          path = paths.find { |candidate| File.identical?(candidate, frame.path.to_s) }
          return "#{path}:#{frame.lineno}" if path
        end
        "a config file or plugin"
      end

      private

      # A throw, since no `rescue` in the file can take that.
      def stop
        @frames = caller_locations
        throw self
      end

      def boot?(event)
        return entry_point?(event.instruction_sequence.path) if event.event == :script_compiled

        event.method_id == :initialize! && event.self.class.ancestors.any? { _1.name == "Rails::Application" }
      end

      # A gem may have a config/environment.rb of its own, which boots nothing.
      def entry_point?(path)
        return Gem.path.none? { |gems| path.start_with?("#{gems}/") } if "/#{path}".end_with?("/config/environment.rb")

        rackups = @loader.layers.flat_map { |layer| layer.entries(:rackup) }
        path.end_with?(".ru") || rackups.any? { |rackup| File.identical?(rackup.value, path) }
      end
    end
  end
end
