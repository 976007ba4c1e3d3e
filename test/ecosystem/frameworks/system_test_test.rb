# frozen_string_literal: true

require "test_helper"
require_relative "rails_helpers"

# Rails system tests in headless Chromium. Naming the driver keeps Selenium Manager from looking for one.
class SystemTestTest < ServerTest
  include GeneratedRailsHelpers

  parallelize_me!

  def test_rails_8_needs_no_change
    generate(GeneratedRails::V8)

    assert_page_served_by "oncilla"
  end

  def test_rails_7_1_needs_no_change_and_the_development_server_keeps_its_files
    generate(GeneratedRails::V7_1)
    File.write(path("tmp/pids/server.pid"), "kept")
    File.write(path("config/oncilla.rb"), 'workers 2; after_booted { abort "booted" }; redirect_stdout "log/out"')

    assert_page_served_by "oncilla"
    assert_equal "kept", File.read(path("tmp/pids/server.pid"))
  end

  def test_beside_puma_oncilla_is_picked_by_name
    generate(GeneratedRails::V8)
    add_puma

    assert_page_served_by "puma"
    assert_page_served_by "oncilla", "BY_NAME" => "1"
  end

  private

  def assert_page_served_by(name, variables = {})
    offline = { "SE_CHROMEDRIVER" => chromedriver, "SE_OFFLINE" => "true", "SE_AVOID_STATS" => "true" }
    run = spawn_server(command: [path("bin/rails"), "test", "test/system/pages_test.rb"], chdir: @root,
                       env: env.merge(offline, variables))

    assert_predicate run.await_exit(timeout: 120), :success?, run.report
    assert_includes run.log, "Served by #{name}"
  end

  def chromedriver
    candidates = ENV.fetch("PATH").split(":").map { |dir| File.join(dir, "chromedriver") }
    candidates.find { |file| File.executable?(file) } || flunk("No chromedriver on PATH. `bin/setup test` installs it.")
  end
end
