# frozen_string_literal: true

require "tsort"

# For a class whose `edges` are node => the nodes that it uses.
module Graph
  def cycles
    TSort.strongly_connected_components(edges.method(:each_key), ->(node, &visit) { edges.fetch(node).each(&visit) })
         .reject(&:one?).map(&:sort)
  end
end
