# frozen_string_literal: true

# Pages that are generated from the code.

desc "Regenerate docs/settings.md and the limits in SECURITY.md from the table of options"
task :docs do
  require_relative "support/limits_table"
  require_relative "support/settings_page"

  File.write("docs/settings.md", SettingsPage.markdown)
  File.write("SECURITY.md", LimitsTable.update(File.read("SECURITY.md", encoding: "UTF-8")))
end
