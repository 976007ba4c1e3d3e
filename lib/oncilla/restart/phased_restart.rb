# frozen_string_literal: true

module Oncilla
  module Restart
    # A restart that keeps the master and replaces its workers. A worker loads the release that the master stands in,
    # so this moves the master to the new release, and back if that does not boot.
    # @api private
    class PhasedRestart
      def initialize(directory:, certificates:, progress:, plugins:, log:)
        @directory = directory
        @certificates = certificates
        @progress = progress
        @plugins = plugins
        @log = log
        @under_way = false
        @former_release = nil
      end

      def start(supervisor)
        @progress.start("Restarting the workers one by one")
        @former_release ||= current_release
        Dir.chdir(@directory)
        @certificates.load
        supervisor.restart
        @under_way = true
      rescue BootError => e
        @log.failure(e)
        give_up(nil, e.message)
      rescue SystemCallError => e
        @progress.fail("#{e.message}. The old release keeps serving.")
      end

      # Replaces no worker. Those that start from now on load the release that the directory leads to.
      def enter_directory
        Dir.chdir(@directory)
      rescue SystemCallError => e
        @log.error("cannot enter the application's directory: #{e.message}")
      end

      # Every worker runs the present release. Returns whether a restart was under way.
      def finish
        @former_release = nil
        @under_way.tap { @under_way = false }
      end

      # A worker that has to be replaced later then loads the release that worked.
      def give_up(report, output = nil)
        @progress.fail(["the release does not boot", report, "The old workers keep serving."].compact.join(". "),
                       output)
        @former_release&.then { |path| Dir.chdir(path) if File.directory?(path) }
        @plugins.resume
        finish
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
