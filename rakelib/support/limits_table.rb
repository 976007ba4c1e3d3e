# frozen_string_literal: true

require "oncilla/config/options"

# The table in SECURITY.md: every setting that is a size, a count or a time, but for those that limit nothing.
module LimitsTable
  PLACE = /(?<=<!-- limits -->\n).*?(?=<!-- end of limits -->)/m
  QUANTITIES = %w[COUNT SIZE TIME].freeze
  NOT_LIMITS = %i[min_threads thread_idle_timeout forced_admission_after long_request_after step_aside_limit
                  long_request_turn replacement_pause replacement_pause_limit worker_backoff_limit
                  worker_check_interval workers shutdown_delay idle_timeout trim_memory_after warm_up_rounds].freeze

  # The page with its table brought up to date.
  def self.update(page) = page.sub(PLACE) { markdown }

  def self.markdown
    limits = Oncilla::Config::OPTIONS.select do |option|
      QUANTITIES.include?(option.type.placeholder) && !NOT_LIMITS.include?(option.name)
    end
    rows = limits.map { |option| "| `#{option.name}` | #{option.shown_default || "off"} | #{option.summary} |\n" }
    "| Setting | Default | Meaning |\n|---|---|---|\n#{rows.join}"
  end
end
