# frozen_string_literal: true

require_relative "../config/config_helper"
require "oncilla/hosts/handler_options"

class HandlerOptionsTest < Minitest::Test
  include ConfigHelper

  APP = ->(_env) { [200, {}, []] }
  FILE = 'bind "unix://file"; threads 2'
  RAILS = { Host: "localhost", Port: 3000, early_hints: nil, config: "config.ru", pid: "server.pid" }.freeze

  def test_rackups_options_beat_the_file
    settings = settings_for(Host: "::1", Port: "9292", environment: "deployment", Threads: "0:4", app: :unwrapped)

    assert_equal [%w[tcp://[::1]:9292], "deployment", 4, APP],
                 [settings.binds.map(&:to_s), settings.environment, settings.max_threads, settings.app]
  end

  def test_rails_defaults_yield_to_the_file
    assert_equal %w[unix://file], binds_for(**RAILS, user_supplied_options: [])
    assert_equal %w[tcp://localhost:3000], binds_for(**RAILS, user_supplied_options: [], config_files: "-")
  end

  def test_a_port_in_the_file_takes_the_default_host_of_rails
    binds = ["port 4000", 'port 4000, "0.0.0.0"', 'set_default_host "::1"; port 4000'].flat_map do |file|
      binds_for(file:, **RAILS, user_supplied_options: [])
    end

    assert_equal %w[tcp://localhost:4000 tcp://0.0.0.0:4000 tcp://[::1]:4000], binds
  end

  def test_verbose_logs_requests
    assert_equal([true, false], [true, false].map { |wanted| settings_for(Verbose: wanted).log_requests })
  end

  def test_what_was_typed_to_rails_beats_the_file
    assert_equal %w[tcp://localhost:3000], binds_for(**RAILS, user_supplied_options: [:Port])
    assert_equal %w[tcp://localhost:3000], binds_for(**RAILS, user_supplied_options: [:Host])
  end

  def test_the_host_may_be_a_socket_or_a_url
    assert_equal([%w[unix:///run/a], %w[unix://./a], %w[unix://@a], %w[tcp://a:1]],
                 %w[/run/a ./a @a tcp://a:1].map { |host| binds_for(Host: host, Port: 3000) })
  end

  def test_any_setting_can_be_an_option
    assert_equal 1 << 20, settings_for(head_limit: "1MiB").head_limit
    assert_equal %w[unix://typed], binds_for(Host: "localhost", Port: 9292, bind: "unix://typed")
  end

  private

  def settings_for(file: FILE, **options)
    in_tree("config/oncilla.rb" => file) { Oncilla::Hosts::HandlerOptions.new(APP, options).settings }
  end

  def binds_for(**options) = settings_for(**options).binds.map(&:to_s)
end
