# frozen_string_literal: true

require "test_helper"
require "support/rails_example"

# `oncilla check` with a config file that boots the Rails example.
class RailsCheckCommandTest < Minitest::Test
  BOOTS = ['require "./config/environment"', 'require "./config/application"; Rails.application.initialize!'].freeze

  def test_it_stops_before_rails_boots
    BOOTS.each do |line|
      output, written = check(line)

      refute written, output
      assert_match(/^  max_threads +7 /, output)
      assert_match(/puma.rb:3: .*rest was not checked/, output)
    end
  end

  def test_a_flag_lets_it_go_on
    output, written = check(BOOTS.first, "--boot-app")

    assert written, "No database was made:\n#{output}"
    assert_includes output, "The configuration is valid"
  end

  private

  # Returns the output, and whether the config has made a database.
  def check(line, *flags)
    Dir.mktmpdir("oncilla") do |dir|
      File.write("#{dir}/puma.rb", <<~RUBY)
        threads 7
        begin
          #{line}
        rescue Exception
        end
        ActiveRecord::Base.connection.create_table(:written)
      RUBY
      env = RailsExample.app_variables("production").merge("DATABASE_URL" => "sqlite3:#{dir}/db.sqlite3")
      output, status = Open3.capture2e(env, *RailsExample::ONCILLA, "check", "-C", "#{dir}/puma.rb", *flags,
                                       chdir: RailsExample::ROOT)

      assert_predicate status, :success?, output
      [output, File.exist?("#{dir}/db.sqlite3")]
    end
  end
end
