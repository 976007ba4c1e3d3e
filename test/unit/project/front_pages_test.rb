# frozen_string_literal: true

require "test_helper"
require_relative "../../../rakelib/support/limits_table"

# The pages that a newcomer reads first agree with the rest of the project.
class FrontPagesTest < Minitest::Test
  def test_the_security_page_has_every_limit
    assert_equal LimitsTable.markdown, read("SECURITY.md")[LimitsTable::PLACE], "Run `rake docs`"
  end

  def test_the_readme_links_every_page_of_the_manual
    assert_empty Dir.glob("docs/*.md", base: PROJECT_ROOT) - read("README.md").scan(%r{\]\((docs/[^)#]+)}).flatten
  end

  private

  def read(path) = File.read(File.join(PROJECT_ROOT, path), encoding: "UTF-8")
end
