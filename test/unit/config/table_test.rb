# frozen_string_literal: true

require "test_helper"
require "oncilla"
require "oncilla/cli/arguments"
require_relative "../../../rakelib/support/settings_page"

# What is kept beside the table of options agrees with it.
class TableTest < Minitest::Test
  OPTIONS = Oncilla::Config::OPTIONS

  def test_the_reference_page_is_current
    assert_equal SettingsPage.markdown, read("docs/settings.md"), "Run `rake docs`"
  end

  def test_every_setting_has_a_signature
    assert_equal OPTIONS.settings.keys.sort,
                 read("sig/oncilla/config/settings.rbs").scan(/def (\w+): \(\) ->/).flatten.map(&:to_sym).sort
  end

  def test_no_name_is_taken_twice
    methods = OPTIONS.flat_map { |option| [option.name, *option.aliases] } +
              Oncilla::Config::PumaMethods::IGNORED.keys
    flags = OPTIONS.flat_map { |option| [*option.flag, *option.short] }

    assert_empty((methods + flags).tally.select { |_, count| count > 1 })
  end

  private

  def read(path) = File.read(File.join(PROJECT_ROOT, path), encoding: "UTF-8")
end
