# frozen_string_literal: true

require "test_helper"
require "support/top_helpers"

class TopArgumentsTest < ServerTest
  include TopHelpers

  REFUSALS = {
    %w[shop] => /"shop" is not a pid/, %w[1 2] => /"1 2" is not a pid/, %w[0] => /is not a pid/,
    ["9" * 30] => /is not a pid/, ["\xFF"] => /is not a pid/, %w[--intervl 1] => /invalid option: --intervl/,
    %w[--interval soon] => /--interval: "soon" .*duration/, %w[--timeout 0] => /--timeout: "0"/,
    %w[--backtrace] => /missing argument/, %w[--backtrace 12] => /"12" is no request's id/,
    %w[--dir off] => /--dir is off/, ["--dir", __FILE__] => /not a directory/
  }.freeze

  def test_bad_arguments_are_named
    REFUSALS.each { |arguments, pattern| assert_refusal pattern, top(*arguments) }
  end

  def test_help_needs_no_server
    assert_match(/\AUsage: oncilla top.*--backtrace ID/m, top("--help").out)
  end
end
