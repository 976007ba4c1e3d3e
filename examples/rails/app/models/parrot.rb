# frozen_string_literal: true

# Stands in for a language model: it answers a prompt word by word, and takes its time.
class Parrot
  LONGEST_PROMPT = 500

  def initialize(pause:)
    @pause = pause
  end

  def answer(prompt)
    "You said: #{prompt}. A parrot has nothing to add.".scan(/\S+\s*/) do |token|
      sleep @pause
      yield token
    end
  end
end
