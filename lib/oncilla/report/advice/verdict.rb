# frozen_string_literal: true

module Oncilla
  module Report
    class Advice
      # The name is a Symbol for scripts, and the reason is for people. A count is nil where there is none to advise.
      Verdict = Struct.new(:name, :threads, :workers, :reason, keyword_init: true)
    end
  end
end
