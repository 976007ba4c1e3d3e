# frozen_string_literal: true

%w[process rails request response].each { require_relative "#{_1}_test" }

# The list of differences, against the manual and against the cases that exist.
class ParityManualTest < Minitest::Test
  def test_the_manual_has_a_row_for_each_difference_and_no_other
    page = File.read(File.join(PROJECT_ROOT, "docs/from-puma.md"), encoding: "UTF-8")
    table = page[/^### What an app or a client sees\n(.*?)^#/m, 1]

    assert_equal Differences::LIST.keys, table.scan(/^\| (.+?) \|/).flatten.drop(1)
  end

  def test_each_difference_is_shown_by_cases_that_exist
    cases = Differences::LIST.values

    assert_empty cases.flat_map(&:keys) - ParityCase.names
    assert_empty((cases + cases.flat_map(&:values)).select(&:empty?))
  end

  def test_no_two_cases_share_a_name
    assert_empty(ParityCase.names.tally.select { |_, count| count > 1 })
  end
end
