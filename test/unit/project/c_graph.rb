# frozen_string_literal: true

require_relative "graph"

# Which C modules use which, by their includes and by the functions that they name. A module is a .c file with its
# header, without the extension.
class CGraph
  include Graph

  # The sources are texts by their path under ext/oncilla.
  def initialize(sources)
    @modules = sources.group_by { |path, _| path.sub(/\.[ch]\z/, "") }
                      .transform_values { |files| files.map(&:last).join.gsub(%r{/\*.*?\*/}m, "") }
    @owners = @modules.flat_map { |name, text| text.scan(/^\w[^;(=]*\b(onc_\w+)\([^;{]*\{/).map { [*_1, name] } }.to_h
  end

  def edges
    @edges ||= @modules.to_h do |name, text|
      calls = text.gsub(/^\w[^;{]*\);$/, "").scan(/\bonc_\w+/).filter_map { |function| @owners[function] }
      [name, (text.scan(/^#include "(.*)\.h"/).flatten | calls) - [name]]
    end
  end
end
