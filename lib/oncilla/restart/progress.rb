# frozen_string_literal: true

require_relative "../base/files"
require_relative "../base/format"

module Oncilla
  module Restart
    # Tells the log, systemd and the scoreboard how a restart goes. The metrics and `oncillactl` read the last.
    # @api private
    class Progress
      LONGEST_NAME = 100

      def initialize(shared_state, notifier:, log:)
        @shared_state = shared_state
        @notifier = notifier
        @log = log
      end

      # As a program starts. A former one may have had another scoreboard.
      def resume(restarted:)
        return name_release unless restarted

        @shared_state.enter_restart_state(:running) unless running?
        stage("Booting the release")
        tell_systemd
      end

      def start(text)
        @log.info(text)
        @notifier.reloading
        @shared_state.write_text(:cause, "")
        stage(text)
        @shared_state.enter_restart_state(:running)
        tell_systemd
      end

      def stage(text) = @shared_state.write_text(:stage, Format.printable(text))

      def succeed
        return unless running?

        name_release
        stage("Restarted")
        @shared_state.enter_restart_state(:succeeded)
        tell_systemd
      end

      # The output is that of the release. Without it, what a worker has left on the scoreboard stands.
      def fail(summary, output = nil)
        @shared_state.enter_restart_state(:running) unless running?
        @shared_state.write_text(:cause, Format.error_in(output)) if output
        stage("Restart failed: #{summary}")
        @shared_state.enter_restart_state(:failed)
        tell_systemd
        @notifier.resume
        @log.error("Restart failed: #{summary}")
      end

      private

      def running? = @shared_state.restart_state == :running

      def name_release
        @shared_state.write_text(:release, Format.printable(revision || File.basename(Dir.pwd))[0, LONGEST_NAME].to_s)
        tell_systemd
      rescue Errno::ENOENT
        nil # A later deploy has removed the directory.
      end

      # Capistrano and others leave the commit in this file.
      def revision
        Files.read_text("REVISION").scrub[/\S.*/]&.strip
      rescue SystemCallError, EncodingError
        nil
      end

      def tell_systemd
        @notifier.describe_release(@shared_state.read_text(:release), failed: @shared_state.restart_state == :failed)
      end
    end
  end
end
