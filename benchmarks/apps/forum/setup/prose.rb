# frozen_string_literal: true

module Forum
  # Makes up titles and posts in Markdown. No post has a bare link, which Thredded would fetch for a preview.
  class Prose
    WORDS = %w[
      apple autumn bark basil bean bed beetle berry blossom border branch bulb cabbage carrot cherry clay clover
      compost cutting drain fence fern frost garlic grass gravel harvest hedge herb ivy lawn leaf lettuce maple
      meadow mint moss mulch onion orchard path pear pepper plum pond potato rain root rose sand seed shade shed
      slug soil spade spring stem summer sun thyme tomato trellis tulip vine water weed willow winter worm
    ].freeze

    def initialize(random)
      @random = random
    end

    def title = words(3..7).capitalize

    def post = Array.new(@random.rand(1..5)) { block }.join("\n\n")

    private

    def words(counts) = Array.new(@random.rand(counts)) { WORDS.sample(random: @random) }.join(" ")

    def sentences = Array.new(@random.rand(1..4)) { "#{words(5..14).capitalize}." }.join(" ")

    def block
      case @random.rand(10)
      when 0 then "> #{sentences}"
      when 1 then Array.new(3) { "- #{words(2..6)}" }.join("\n")
      when 2 then "**#{title}.** #{sentences}"
      else sentences
      end
    end
  end
end
