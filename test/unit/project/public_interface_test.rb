# frozen_string_literal: true

require "test_helper"

# Each constant of lib/ is either listed in docs/api.md or marked as private.
class PublicInterfaceTest < Minitest::Test
  DEFINITION = /\A(?<indent> *)(?:(?:class|module) (?<name>[A-Z]\w*)|(?<name>[A-Z]\w*) = )/
  # These only hold the constants of a folder.
  NAMESPACES = %w[Bench CLI Cluster Control Edge Hosts Listen Rack Restart Systemd Top Worker].freeze

  def test_the_page_lists_exactly_the_constants_that_are_not_private
    marks = Dir.glob("#{PROJECT_ROOT}/lib/oncilla/**/*.rb").flat_map { |path| definitions(read(path)) }
    hidden = marks.select(&:last).map(&:first)
    shown = marks.map(&:first).uniq.reject { |name| hidden.any? { |outer| "#{name}::".start_with?("#{outer}::") } }

    assert_equal listed.sort, (shown.map { _1.delete_prefix("Oncilla::") } - ["Oncilla", *NAMESPACES]).sort
  end

  private

  # Pairs of a full name, and whether this file marks it as private.
  def definitions(text)
    private_names = text.scan(/^ *private_constant (.*)/).join(" ").scan(/\w+/)
    scopes = []
    ["", *text.lines].each_cons(2).filter_map do |above, line|
      match = DEFINITION.match(line) or next
      scopes = scopes.take(match[:indent].size / 2) << match[:name]
      [scopes.join("::"), above.include?("# @api private") || private_names.include?(match[:name])]
    end
  end

  def listed = read("#{PROJECT_ROOT}/docs/api.md").scan(/^\| (`[A-Z][^|]*)\|/).join.scan(/[\w:]+/)

  def read(path) = File.read(path, encoding: "UTF-8")
end
