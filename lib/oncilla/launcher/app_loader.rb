# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../base/files"
require_relative "../base/service"

module Oncilla
  class Launcher
    # Builds the Rack application that the settings name.
    # @api private
    class AppLoader
      include Service

      # The application, once this process has loaded it.
      attr_reader :app

      # The timeout is for `start`.
      def initialize(settings, timeout:)
        @settings = settings
        @timeout = timeout
      end

      # A master that does not preload leaves it to each worker.
      def start = (load(timeout: @timeout) if @settings.preload? || !@settings.cluster?)

      def check = load

      def load(timeout: nil)
        @path = File.expand_path(@settings.rackup) # Only now, since a phased restart changes the directory.
        app = @settings.app || within(timeout) { build(source) }
        return @app = app if app.respond_to?(:call)

        raise BootError, "#{@path} gave a #{app.class}, which has no `call` method. Pass a Rack application to `run`."
      end

      private

      def within(seconds, &)
        return yield unless seconds

        timeout_module.timeout(seconds, BootError, "the boot did not end within #{seconds}s (worker_boot_timeout)", &)
      end

      # `require` would fix the gem's version, which an application that sets up its own bundle has yet to choose.
      def timeout_module
        return ::Timeout if defined?(::Timeout)

        _, path = $LOAD_PATH.resolve_feature_path("timeout")
        Module.new.tap { |scope| Kernel.load(path.to_s, scope) }.const_get(:Timeout)
      end

      def source
        Files.read_text(@path)
      rescue SystemCallError, EncodingError => e
        raise BootError, "cannot read #{@path}: #{SystemError.reason(e)}. " \
                         "Start Oncilla in the application's directory, or name its rackup file."
      end

      def build(source)
        require "rack"
        return ::Rack::Builder.new_from_string(source, @path) unless @path.end_with?(".rb")

        # Rack requires such a file and takes the constant named after it. Rack 2 returns that in a pair.
        [::Rack::Builder.parse_file(@path)].flatten(1).first
      rescue ScriptError, StandardError, SystemStackError => e
        raise BootError, "#{@settings.rackup} failed to load.\n#{explain(e)}"
      end

      # The frames of this class, and those that lead to it, are the same in every failure.
      def explain(error)
        lines = error.full_message(highlight: false, order: :top).scrub.lines(chomp: true)
        (lines - caller.map { |frame| "\tfrom #{frame}" }).reject { |line| line.include?(__FILE__) }.join("\n")
      end
    end
  end
end
