# frozen_string_literal: true

module Bench
  module Soak
    # Sorts the exchanges that did not end as planned into those that the manual foretells, and the rest.
    class Failures
      # How long a client may take to notice a close.
      NOTICE = 1
      POSTS = %w[receipt newcomer].freeze

      # `receipts` says how often the app has recorded each token.
      def initialize(outcomes, retirements:, receipts:)
        @outcomes = outcomes
        @retirements = retirements
        @receipts = receipts
      end

      # WebSockets that a retiring worker ended.
      def cut = failed.select { |outcome| outcome.kind == "socket" && outcome.fault == "cut" && retiring?(outcome) }

      def unexplained
        (failed - cut).map do |outcome|
          "#{outcome.token}#{" over TLS" if outcome.tls} at #{outcome.at}: #{outcome.fault}"
        end
      end

      # The tokens of POSTs that were answered, but did not run exactly once.
      def miscounted
        posts = @outcomes.select { |outcome| POSTS.include?(outcome.kind) && !outcome.fault }
        posts.map(&:token).reject { |token| @receipts[token] == 1 }
      end

      private

      def failed = @outcomes.select(&:fault)

      def retiring?(outcome) = @retirements.any? { |times| outcome.at.between?(times.begin, times.end + NOTICE) }
    end
  end
end
