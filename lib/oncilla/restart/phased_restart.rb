# frozen_string_literal: true

module Oncilla
  module Restart
    # A restart that keeps the master and replaces its workers. A worker loads the release that the master stands in,
    # so this moves the master to the new release, and back if that does not boot.
    # @api private
    class PhasedRestart
      def initialize(directory:, certificates:, notifier:, plugins:, log:)
        @directory = directory
        @certificates = certificates
        @notifier = notifier
        @plugins = plugins
        @log = log
        @former_release = nil
      end

      def start(supervisor)
        @former_release ||= current_release
        Dir.chdir(@directory)
        @certificates.load
        @log.info("Restarting the workers one by one")
        @notifier.reloading
        supervisor.restart
      rescue BootError => e
        @log.failure(e)
        give_up
      rescue SystemCallError => e
        @log.error("Restart failed: #{e.message}. The old release keeps serving.")
      end

      # Replaces no worker. Those that start from now on load the release that the directory leads to.
      def enter_directory
        Dir.chdir(@directory)
      rescue SystemCallError => e
        @log.error("cannot enter the application's directory: #{e.message}")
      end

      # Every worker runs the present release.
      def finish = @former_release = nil

      # A worker that has to be replaced later then loads the release that worked.
      def give_up
        @notifier.resume
        @log.error("Restart failed: the release does not boot. The old workers keep serving.")
        @former_release&.then { |path| Dir.chdir(path) if File.directory?(path) }
        @plugins.resume
        @former_release = nil
      end

      private

      def current_release
        Dir.pwd
      rescue Errno::ENOENT
        nil # A deploy has removed it.
      end
    end
  end
end
