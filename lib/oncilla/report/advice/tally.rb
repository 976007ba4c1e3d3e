# frozen_string_literal: true

require_relative "../totals"

module Oncilla
  module Report
    class Advice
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
