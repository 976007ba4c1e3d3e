# frozen_string_literal: true

require_relative "../totals"
require_relative "warmth"

module Oncilla
  module Report
    class Advice
      # What a log can tell about tuning. Stall and queue time depend on the settings, so each setup is summed apart.
      # @api private
      class Evidence
        # Below this share, threads lose much of their turn with the GVL to other processes or to a CPU quota.
        ENOUGH_PROCESSOR = 0.75

        # The Tally of the newest request's setup.
        attr_reader :current

        attr_reader :min_requests, :warmth

        def initialize(reader, min_requests:)
          @reader = reader
          @min_requests = min_requests
          @tallies = {}
          @warmth = Warmth.new
          @left_out = Hash.new(0)
          reader.each { |record| take(record) }
          @current = @tallies.values.max_by(&:newest) ||
                     raise(Error, ["the log has no request to advise from. Record ordinary ones, or raise " \
                                   "--long-stream if the streams are ordinary.", *left_out_note].join("\n"))
        end

        def too_few? = current.requests < min_requests

        # The mean stall in milliseconds by thread count, for plain pools with as many workers as the current one.
        def stalls
          @tallies.values.filter_map do |tally|
            setup = tally.setup
            next if setup.admission || !setup.measured || setup.workers != current.setup.workers

            [setup.threads, tally.stall_ms] if tally.requests >= min_requests
          end.to_h
        end

        def notes = [processor_note, other_setups_note, left_out_note, *@reader.notes].compact

        private

        def take(record)
          kind = unusable_kind(record)
          return @left_out[kind] += 1 if kind

          warmth.add(record)
          key = [[record.threads.to_i, 1].max, [record.workers.to_i, 1].max, record.admission?, record.gvl?]
          (@tallies[key] ||= Tally.new(Setup.new(*key))).add(record)
        end

        def unusable_kind(record)
          return "answered by the server itself" unless record.ran?
          return "health checks" if record.health?

          "long streams and hijacks" if @reader.filter.long_stream?(record)
        end

        def processor_note
          share = current.processor_share
          return if share >= ENOUGH_PROCESSOR

          "Requests were on a processor for only #{(share * 100).round}% of the time that they held the GVL. If the " \
            "machine is busy or its CPU is capped, fix that first: more workers on it would not help."
        end

        def left_out_note
          "Left out: #{@left_out.map { |kind, count| "#{kind} (#{count})" }.join(", ")}." if @left_out.any?
        end

        def other_setups_note
          others = @tallies.values.sum(&:requests) - current.requests
          return if others.zero?

          "Requests served under other settings than the newest: #{others}. Choose them with --threads or --until."
        end
      end

      # The settings that a request was served under, and whether its Ruby could measure the GVL.
      # @api private
      Setup = Struct.new(:threads, :workers, :admission, :measured)

      # The sums of the requests that were served under one Setup.
      # @api private
      class Tally < Totals
        attr_reader :setup, :newest

        def initialize(setup)
          super()
          @setup = setup
          @newest = ""
          @ceiling = @saturation = 0.0
        end

        def add(record)
          super
          @newest = record.time if record.time > @newest
          @ceiling += record.ceiling_ms.to_f
          @saturation += record.saturation.to_f
        end

        def requests = count.round

        def io_fraction = (super.to_f if setup.measured)

        def stall_ms = stall / count

        def queue_ms = queue / count

        def saturation = @saturation / count

        # The share of queue time in which the GVL was free, and only the ceiling kept a request from starting.
        def ceiling_share = share(@ceiling, queue)

        # The share of the time holding the GVL that was spent on a processor.
        def processor_share = run.zero? ? 1.0 : share(cpu, run)

        def to_h
          figures = { requests:, **setup.to_h.except(:measured), average_queue_ms: queue_ms.round(2),
                      saturation: saturation.round(3) }
          gvl = { average_stall_ms: stall_ms.round(2), ceiling_share: ceiling_share.round(3) }
          figures.merge(setup.measured ? gvl : gvl.transform_values { nil })
        end

        private

        def share(part, whole) = whole.zero? ? 0.0 : [part / whole, 1.0].min
      end
    end
  end
end
