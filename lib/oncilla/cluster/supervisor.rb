# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../os/exit_status"
require_relative "backoff"
require_relative "replacements"
require_relative "templates"
require_relative "watchdog"
require_relative "worker_state"

module Oncilla
  module Cluster
    # The master's decisions. Each `step` compares the workers there are with the workers there should be,
    # and acts on the difference. It reaches processes only through its spawner, and time only through its clock.
    #
    #   :starting -> :running <-> :restarting
    #       \-----------\-------------\----> :stopping -> :stopped
    #
    # @api private
    class Supervisor
      # The failure says why a first start could not finish.
      attr_reader :state, :failure, :generation, :templates

      # What became of the worker that ended the last restart.
      attr_reader :restart_failure

      def initialize(spawner, settings:, log:, clock: Clock)
        @spawner = spawner
        @settings = settings
        @log = log
        @clock = clock
        @state = :starting
        @indexes = Array.new(settings.workers) { |index| index }
        @workers = []
        @generation = 0
        @backoff = Backoff.new(limit: settings.worker_backoff_limit)
        @watchdog = Watchdog.new(settings, now)
        @replacements = Replacements.new(settings, log:)
        @templates = Templates.new(spawner, settings:, log:, clock:)
        @making_room = nil
        @size_fixed = false
      end

      # Takes on workers that the master had before its `exec`.
      def adopt(handles)
        @workers.concat(handles.map { |each| WorkerState.new(each, now).tap { _1.enter(each.phase, now) } })
        @state = :running if @workers.any?(&:serving?)
      end

      # Aims for the workers that there are, whatever the settings say. No successor could boot, so each one stays.
      def keep_size
        @size_fixed = true
        templates.discard
        @indexes = @workers.map(&:index).uniq.sort
      end

      # Returns :booted, :restarted or :restart_failed when this step came to that.
      def step
        @watchdog.look(now)
        before = state
        observe_templates
        @workers.dup.each { |worker| observe(worker) }
        return :restart_failed if before == :restarting && state == :running

        reconcile unless stopping?
        @spawner.empty_sockets
        conclude
      end

      # Replaces every worker. Each goes on serving until its successor does.
      def restart
        return if stopping?

        templates.renew
        outdate_workers
        @workers.select(&:booting?).each { |worker| retire(worker) }
        @backoff.clear
        @state = :restarting unless state == :starting
      end

      def grow = @indexes << ((0..size).to_a - @indexes).fetch(0)

      # Gives up an index that has no serving worker, if there is one. The last index stays.
      def shrink
        return if @indexes.size <= 1

        by_age = @indexes.sort_by { |index| [active_at(index).first&.started_at || Float::INFINITY, index] }
        vacant = by_age.find { |index| active_at(index).none?(&:serving?) }
        @indexes.delete(vacant || (@settings.worker_culling_strategy == :oldest ? by_age.first : by_age.last))
      end

      def stop
        @state = :stopping unless stopping?
        templates.discard
        @workers.select(&:active?).each { |worker| retire(worker) }
      end

      def halt
        @state = :stopping unless stopping?
        templates.discard
        templates.kill
        @workers.each { |worker| kill(worker) }
      end

      def size = @indexes.size

      def up_to_date = @indexes.count { |index| active_at(index).any? { |each| each.serving? && !each.outdated? } }

      def workers = @workers.dup

      def handles = @workers.map(&:handle)

      def stopping? = %i[stopping stopped].include?(state)

      # Whether nothing is under way, so that the next step is in no hurry.
      def settled? = state == :running && @workers.size == size && @workers.all?(&:serving?)

      private

      # Without a template, a refork has nothing left to replace the workers with.
      def observe_templates
        @workers.delete(templates.take_drained)
        outdate_workers if templates.observe
        keep_workers if state == :running && !templates.current
      end

      def outdate_workers
        @generation += 1 if @workers.any?
        @workers.each { |worker| worker.outdated = true }
      end

      def keep_workers = @workers.select(&:active?).each { |worker| worker.outdated = false }

      def observe(worker)
        return reap(worker) if worker.handle.ended?

        follow(worker, worker.handle.phase)
        worker.note_memory
        problem = @watchdog.problem(worker, now) or return
        lose(worker, "#{problem}, and was killed", :unresponsive)
        kill(worker)
      end

      def follow(worker, phase)
        if worker.booting? && phase == :serving
          @log.info("#{worker} booted in #{format("%.2f", worker.time_in_phase(now))}s")
          worker.enter(:serving, now)
        elsif worker.active? && phase == :leaving
          @log.info("#{worker} was told to stop, and will be replaced") unless stopping?
          worker.enter(:leaving, now)
        end
      end

      def reap(worker)
        @workers.delete(worker)
        follow(worker, worker.handle.phase)
        status = worker.handle.status
        failed = worker.active? || (worker.phase == :leaving && !status&.success?)
        lose(worker, ExitStatus.describe(status), :crash) if failed
        @spawner.reap(worker.handle)
      end

      def lose(worker, reason, cause)
        return if worker.phase == :leaving && worker.handle.never_served?
        return @log.warn("#{worker} #{reason}") if stopping? || !worker.active?
        return boot_failed(worker.index, "#{worker} #{reason}", worker.handle.template) if worker.booting?

        @spawner.count_replacement(cause)
        retry_later(worker.index, "#{worker} #{reason}", served_for: worker.time_in_phase(now))
      end

      # If it came from a template, the fault may be the template's, so the master tries next.
      def boot_failed(index, report, template = nil)
        if template
          @log.warn(report)
          return template.give_up("forked a worker that did not boot")
        end
        if state == :starting
          @failure = report
          return stop
        end
        abandon_restart(report) if state == :restarting
        return @log.warn(report) if active_at(index).any?(&:serving?)

        @spawner.close_index(index)
        retry_later(index, report, served_for: 0.0)
      end

      def retry_later(index, report, served_for:)
        delay = @backoff.failed(index, now, served_for:)
        @log.warn("#{report}. Starting another#{" in #{delay}s" if delay.positive?}.")
      end

      def abandon_restart(report)
        @state = :running
        @restart_failure = report
        templates.discard
        @workers.select(&:booting?).each { |worker| retire(worker) if active_at(worker.index).any?(&:serving?) }
        keep_workers
      end

      def reconcile
        templates.warm_up(check: state != :starting)
        return if state == :starting && templates.warming_up?

        @workers.select(&:serving?).each { |worker| retire(worker) if succeeded?(worker) }
        remove_surplus
        @indexes.each { |index| start(index) if vacant?(index) && @backoff.over?(index, now) }
        replace_outdated
        replace_unhealthy
        refork
      end

      def vacant?(index) = @workers.none? { |each| each.index == index && (each.active? || each.equal?(@making_room)) }

      def succeeded?(worker) = !active_at(worker.index).reverse.find(&:serving?).equal?(worker)

      # Not before the others serve: until then, these may be all that does.
      def remove_surplus
        return unless state == :restarting ? up_to_date? : @indexes.any? { |index| active_at(index).any?(&:serving?) }

        (@spawner.indexes - @indexes).each do |index|
          @spawner.close_index(index)
          active_at(index).each { |worker| retire(worker) }
        end
      end

      # One at a time, so that a restart needs the memory and the processor of one more worker only.
      def replace_outdated
        return if stopping? || @workers.any?(&:booting?) || templates.warming_up?

        @indexes.find { |each| active_at(each).any?(&:outdated?) && @backoff.over?(each, now) }&.then { start(_1) }
      end

      def replace_unhealthy
        worker = (@replacements.choose(@workers, now) if at_rest?) or return
        return start(worker.index) if @spawner.room_for?(worker.boot_memory)

        @log.warn("The cgroup's memory limit has no room for one more worker, so the old one retires first")
        retire(@making_room = worker)
      end

      # The successor comes first, so that no capacity is lost.
      def refork = (templates.choose(@workers)&.then { |worker| start(worker.index) } if at_rest?)

      def at_rest? = state == :running && !@size_fixed && @workers.all?(&:serving?)

      def conclude
        @state = :stopped if stopping? && @workers.empty? && templates.empty?
        milestone = { starting: :booted, restarting: :restarted }[state]
        return unless milestone && up_to_date?

        @state = :running
        milestone
      end

      def up_to_date? = up_to_date == size

      # A worker warms itself up only if nobody waits for it.
      def start(index)
        return if stopping?

        first = state == :starting
        handle = @spawner.spawn(index, template: templates.current, check: !first,
                                       warm: first || active_at(index).any?(&:serving?))
        @workers << WorkerState.new(handle, now, generation)
      rescue SystemCallError => e
        report = "Worker #{index} could not be started: #{e.message}"
        return boot_failed(index, report) if state == :starting

        @spawner.close_index(index) if active_at(index).empty?
        retry_later(index, report, served_for: 0.0)
      end

      def retire(worker)
        @replacements.cause_for(worker)&.then { |cause| @spawner.count_replacement(cause) unless stopping? }
        templates.promote(worker)
        worker.enter(:leaving, now)
        worker.handle.retire
      end

      def kill(worker)
        worker.enter(:killed, now)
        worker.handle.kill
      end

      def active_at(index) = @workers.select { |worker| worker.active? && worker.index == index }

      def now = @clock.now
    end
  end
end
