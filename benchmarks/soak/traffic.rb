# frozen_string_literal: true

require "json"
require_relative "../support/k6"

module Bench
  module Soak
    # Plays traffic.js with k6.
    module Traffic
      SCRIPT = File.join(__dir__, "traffic.js")

      # One exchange. `at` is when it ended, on the wall clock, and `fault` is nil if all went well. The traits
      # say how it was answered, such as "over HTTP/2".
      Outcome = Struct.new(:kind, :tls, :token, :fault, :at, :traits, keyword_init: true)

      # Returns the Outcomes, and the number of exchanges that k6 had no free user for.
      def self.play(dir, **variables)
        outcomes, summary = %w[outcomes.jsonl summary.json].map { |name| File.join(dir, name) }
        K6.run(SCRIPT, { **variables, SUMMARY: summary }, flags: ["--log-format=raw", "--console-output=#{outcomes}"])
        [File.foreach(outcomes).map { |line| Outcome.new(**JSON.parse(line, symbolize_names: true)) },
         JSON.load_file(summary).fetch("unsent")]
      end
    end
  end
end
