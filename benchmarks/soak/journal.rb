# frozen_string_literal: true

module Bench
  module Soak
    # What a server's log says: when workers retired, and what should not be there.
    class Journal
      # Dates each entry, keeps backtraces short, and marks the end of a worker's drain.
      CONFIG = <<~'RUBY'
        log_formatter { |entry| "#{Time.now.to_f} #{entry.lines.first(4).join}" }
        before_worker_shutdown { |index| $stdout.write("#{Time.now.to_f} Worker #{index} (pid #{$$}) has drained\n") }
      RUBY

      EXPECTED = Regexp.union(
        /\AOncilla \S+ on Ruby /, /\A\* /, /\AWorker \d+ \(pid \d+\) (booted in \S+|has drained)\z/,
        /\ARestarting (once the release has booted in a trial|the workers one by one)\z/, /\ARestarted\z/,
        /\AWorker \d+ \(pid \d+\) has served \d+ requests, and is to become the template\z/,
        /\ATemplate \(pid \d+\) is ready, and workers fork from it\z/, /\APid \d+ warmed up in /,
        # The forum's gems say these as they load.
        /warning: ostruct was loaded/, /\AYou can add ostruct/, /\AActiveSupport::MessagePack requires/,
        /\AStopping once the requests received are done\z/, /\AStopped\z/,
        %r{\AError: GET /sleep (timed out|is still running) after }, /\A    \S+:\d+:in /,
        /\AWarning: Worker \d+ \(pid \d+\) has a request that outlasted request_timeout and its grace\. Replacing it/,
        %r{\AWarning: Dropped GET /ticks }, # Some clients leave after a second.
        # Action Cable says this when it writes to a WebSocket that a client or a retiring worker has just closed.
        /\AWebSocket error occurred: Broken pipe\z/
      )

      def initialize(text)
        @text = text
      end

      def unexpected = @text.lines(chomp: true).map { |line| line.sub(/\A\d+\.\d+ /, "") }.grep_v(EXPECTED)

      # For each worker that was replaced, the times from its successor's boot to the end of its own drain.
      def retirements
        drains = @text.scan(/^(\d+\.\d+) Worker \d+ \(pid (\d+)\) has drained/).to_h(&:reverse)
        boots = @text.scan(/^(\d+\.\d+) Worker (\d+) \(pid (\d+)\) booted/).group_by { |_, index, _| index }
        boots.values.flat_map { |line| line.each_cons(2).to_a }.filter_map do |(_, _, pid), (succeeded, _, _)|
          Float(succeeded)..Float(drains[pid]) if drains.key?(pid)
        end
      end
    end
  end
end
