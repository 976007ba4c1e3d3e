# frozen_string_literal: true

module Oncilla
  class Plugins
    # `plugin :tmp_restart` restarts the server when tmp/restart.txt is touched, which `rails restart` does.
    # @api private
    class TmpRestart
      POLL_INTERVAL = 0.5

      # It starts before the application loads, so a touch during the boot counts.
      def start(launcher)
        path = File.expand_path("tmp/restart.txt")
        seen = touched_at(path)
        in_background do
          loop do
            sleep POLL_INTERVAL
            latest = touched_at(path)
            launcher.restart if latest && latest != seen
            seen = latest
          end
        end
      end

      private

      def touched_at(path)
        File.mtime(path)
      rescue SystemCallError
        nil
      end
    end
  end
end
