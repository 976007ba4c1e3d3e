# frozen_string_literal: true

require_relative "../config/config_helper"
require "oncilla/launcher/debugging"
require "oncilla/logging/log"
require "stringio"

class DebuggingTest < Minitest::Test
  include ConfigHelper

  def test_limits_from_a_file_are_lifted_with_a_warning
    assert_equal [nil, nil], limits
    assert_equal "Warning: config/oncilla.rb:1: `request_timeout` is off, so that a debugger can hold a request. " \
                 "To try it here, set ONCILLA_REQUEST_TIMEOUT.\n", @warnings.string
  end

  def test_a_limit_from_a_variable_stays
    assert_equal [5, nil], limits(env: { "ONCILLA_REQUEST_TIMEOUT" => "5" })
  end

  def test_limits_stay_where_no_prompt_is_expected
    assert_equal [[30, 120]] * 3, [limits(env: { "RACK_ENV" => "production" }), limits(gems: %w[rack]),
                                   limits(attended: false)]
  end

  private

  def limits(env: {}, gems: %w[rack debug], attended: true)
    given = in_tree("config/oncilla.rb" => "request_timeout 30") { Oncilla::Config.load(env:) }
    log = Oncilla::Log.new(err: @warnings = StringIO.new)
    settings = Oncilla::Launcher::Debugging.allow_for(given, log:, gems:, attended:)
    [settings.request_timeout, settings.stuck_after]
  end
end
