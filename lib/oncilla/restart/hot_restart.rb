# frozen_string_literal: true

require "fileutils"
require "tmpdir"

require_relative "../base/clock"
require_relative "../os/fork_limit"
require_relative "../os/inbox"
require_relative "exec_state"
require_relative "trial"

module Oncilla
  module Restart
    # A restart that replaces the program with `exec`. There is no way back from that,
    # so the release first has to boot in a throwaway process, while this one goes on serving.
    # @api private
    class HotRestart
      # A trap would post to an inbox that exec throws away. An ignored signal stays ignored across exec,
      # so those cannot kill a program that is still starting.
      DURING_EXEC = { "USR1" => "IGNORE", "USR2" => "IGNORE", "TTIN" => "IGNORE", "TTOU" => "IGNORE",
                      "TERM" => "SYSTEM_DEFAULT", "INT" => "SYSTEM_DEFAULT", "QUIT" => "SYSTEM_DEFAULT" }.freeze

      # A host such as `rails server` refuses to start while its pidfile names a live process, so a trial gets its own.
      def initialize(command, services:, progress:, settings:, log:, reopens_logs:, host_pidfile:)
        @command = command
        @services = services
        @progress = progress
        @settings = settings
        @log = log
        @during_exec = reopens_logs ? DURING_EXEC.merge("HUP" => "IGNORE") : DURING_EXEC
        @host_pidfile = host_pidfile
        @trial = nil
      end

      # Starts the trial. One that is under way gives way to it, since the code may have changed again.
      def try
        cancel
        @progress.start("Restarting once the release has booted in a trial")
        @release = @command.release
        @deadline = Clock.now + @settings.worker_boot_timeout
        @trial = Trial.new(log: @log) { |err| spawn_trial(err) }
      rescue SystemCallError, ArgumentError => e # The latter where no temporary directory can be written to.
        give_up("could not be started: #{e.message}")
      end

      def trying? = !@trial.nil?

      # True once, when the trial has ended well.
      def passed?
        trial = @trial or return false
        running = trial.running?
        return false if running && Clock.now < @deadline

        cancel
        return true if !running && trial.passed?

        overdue = "did not end within #{@settings.worker_boot_timeout}s (worker_boot_timeout)"
        give_up(running ? overdue : trial.fate, trial.output)
        false
      end

      def cancel
        @trial&.kill
        @trial = nil
        FileUtils.rm_rf([@scratch].compact)
      end

      # Runs the block in the next program's environment, and executes that program.
      # Returns only if a stop has been asked for in the meantime, with that event. Raises SystemCallError.
      def execute(inbox, workers:, &hooks)
        @progress.stage("Booting the release")
        @command.in_next_environment(&hooks)
        @services.around_exec do
          without_traps do
            events = inbox.take_all
            (events & Inbox::STOPS).first || exec_with(workers, again: events.intersect?(%i[restart phased_restart]))
          end
        end
      end

      private

      def without_traps
        traps = @during_exec.to_h { |name, action| [name, Signal.trap(name, action)] }
        begin
          yield
        ensure
          traps.each { |name, handler| Signal.trap(name, handler) }
        end
      end

      def exec_with(workers, again:)
        state = @services.save(ExecState.new)
        state.home = @command.home
        state.workers = workers.map { |worker| ExecState::Worker.new(worker.pid, worker.index, worker.slot) }
        state.again = again
        launch(:exec, state)
      end

      def spawn_trial(err)
        ForkLimit.check
        own_pidfile = ("--pid=#{@scratch = Dir.mktmpdir("oncilla")}/trial.pid" if @host_pidfile)
        state = @services.save(ExecState.new).for_trial
        launch(:spawn, state, *[own_pidfile].compact, in: File::NULL, out: File::NULL, err:, pgroup: true)
      end

      def launch(how, exec_state, *arguments, **options)
        environment, (program, *words) = @command.for(@release)
        kept = exec_state.descriptors.to_h { |number| [number, number] }
        Process.public_send(how, environment.merge(ExecState::VARIABLE => exec_state.to_s), [program, program],
                            *words, *arguments, { unsetenv_others: true, chdir: @release }.merge(kept, options))
      end

      def give_up(reason, output = nil)
        @progress.fail("the release does not boot. Its trial #{reason}. The old release keeps serving.", output)
      end
    end
  end
end
