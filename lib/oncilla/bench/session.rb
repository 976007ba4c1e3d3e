# frozen_string_literal: true

require "time"
require "tmpdir"

require_relative "../base/progress_bar"
require_relative "load/tool"
require_relative "machine"
require_relative "plan"
require_relative "progress"
require_relative "results"
require_relative "running_server"
require_relative "software"
require_relative "trial"

module Oncilla
  module Bench
    # Carries out a plan. Whatever ends it, `results` has what was measured.
    # @api private
    class Session
      # Beyond the connections: a server's own files, and a proxy's upstream sockets.
      SPARE_DESCRIPTORS = 256

      attr_reader :results

      # Raises if anything that the plan needs is missing.
      def initialize(plan, env: ENV)
        @plan = plan
        raise Error, "#{plan.folder} is not a folder. Name the app with --rackup." unless File.directory?(plan.folder)

        @software = Software.new(plan, env)
        @setups = plan.setups(@software.installed_servers)
        check_app
        Machine.allowed_processors&.then { |allowed| plan.processors.check(allowed) }
        allow_connections
        @results = Results.blank(title: plan.title, started_at: Time.now.utc.iso8601, plan: plan.to_h,
                                 software: @software.versions(@setups.map(&:server), plan.paced? ? "k6" : "wrk"),
                                 machine: Machine.to_h, setups: @setups.map(&:to_h))
      end

      # Each repeat boots every setup anew, in a rotated order, so that a machine that drifts favours none.
      def run(progress_stream)
        Dir.mktmpdir("oncilla-bench") do |scratch|
          tool = (@plan.paced? ? K6 : Wrk).new(@plan, env: @software.variables, scratch:)
          ProgressBar.show(progress_stream) do |bar|
            progress = Progress.new(bar, progress_stream, planned_seconds)
            @plan.repeats.times do |index|
              @setups.rotate(index * @setups.size / @plan.repeats).each { try(_1, index + 1, tool, scratch, progress) }
            end
          end
        end
        results.finish
      end

      private

      def check_app
        return if File.file?(@plan.rackup) || @setups.none? { |setup| setup.server.gem? }

        raise Error, "there is no #{@plan.rackup}. Run this in the app's folder, or name the app with --rackup."
      end

      # The servers and the load tool inherit the limit.
      def allow_connections
        soft, hard = Process.getrlimit(:NOFILE)
        needed = @plan.most_connections + SPARE_DESCRIPTORS
        raise Error, "this needs #{needed} descriptors, and `ulimit -Hn` is #{hard}. Raise it." if needed > hard

        Process.setrlimit(:NOFILE, (2 * needed).clamp(soft, hard), hard)
      end

      def planned_seconds
        @plan.repeats * @setups.size * ((@plan.traffics.size * @plan.warmup) + (@plan.points.size * @plan.seconds))
      end

      def try(setup, repeat, tool, scratch, progress)
        progress.announce("#{repeat}/#{@plan.repeats} #{setup.label}")
        RunningServer.new(setup, plan: @plan, software: @software, scratch:).run do |server|
          Trial.new(server, plan: @plan, tool:, progress:).run { results.add(setup: setup.label, repeat:, **_1) }
        end
      end
    end
  end
end
