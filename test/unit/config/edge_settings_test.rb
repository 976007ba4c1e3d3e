# frozen_string_literal: true

require_relative "config_helper"
require "oncilla/config/thruster"

class EdgeSettingsTest < Minitest::Test
  include ConfigHelper

  def test_the_cache_takes_a_boolean_or_a_size
    { "true" => 64 << 20, "'On'" => 64 << 20, "'1.5 MB'" => 3 << 19, "false" => false,
      "0" => false }.each do |typed, bytes|
      assert_equal bytes, load_settings("response_cache #{typed}").response_cache
    end
  end

  def test_proxies_as_people_write_them
    ["'10.1.2.3/8', '::1'", "%w[10.0.0.0/255.0.0.0 [::1]]", "' 10.0.0.0/8,::1 '", "'10.0.0.0/8'\ntrusted_proxies '::1'"]
      .each { assert_equal %w[10.0.0.0/8 ::1/128], load_settings("trusted_proxies #{_1}").trusted_proxies, _1 }

    assert_equal([nil, ""], ["", "trusted_proxies :none"].map { load_settings(_1).packed_proxies })
    assert_includes refusal("trusted_proxies 'proxy.internal'"), "is not an address or a range"
  end

  def test_x_request_start_needs_trusted_proxies
    assert_includes refusal("request_start_header true"), "Name the proxy in `trusted_proxies`"
  end

  def test_the_minimum_rate_comes_with_the_connection_limit
    floors = ["", "client_connection_limit 9", "client_connection_limit 9\nmin_data_rate false", "min_data_rate 5"]

    assert_equal([nil, 128, false, 5], floors.map { load_settings(_1).data_rate_floor })
  end

  def test_thruster_is_noticed_by_its_gem_or_its_variables
    cases = [[{}, { "CACHE_SIZE" => "1" }], [{ "Gemfile" => "# gem 'thruster'" }, {}],
             [{}, { "THRUSTER_DEBUG" => "1" }],
             [{ "Gemfile" => "\uFEFF# \xFF\r\ngem \"thruster\", require: false\r\n" }, {}]]
    noticed = cases.map { |tree, env| thruster(env).then { |found| in_tree(tree) { found.present? } } }

    assert_equal [false, false, true, true], noticed
  end

  def test_the_lines_that_replace_it_load_and_mean_the_same
    env = { "CACHE_SIZE" => "1", "THRUSTER_CACHE_SIZE" => "1048576\r", "GZIP_COMPRESSION_DISABLE_ON_AUTH" => "True",
            "TLS_DOMAIN" => "a.test", "MAX_REQUEST_BODY" => "0", "HTTP_IDLE_TIMEOUT" => "`exit`",
            "X_SENDFILE_ENABLED" => "0" }
    settings = load_settings(thruster(env).lines.join("\n"))
    names = %i[compress response_cache compress_private packed_proxies x_sendfile access_log_format persistent_timeout]

    assert_equal([true, 1 << 20, false, "", false, :json, 95], names.map { settings.public_send(_1) })
    assert_empty thruster(env, settings).lines.grep_v(/\A#/)
  end

  private

  def thruster(env, settings = load_settings) = Oncilla::Config::Thruster.new(settings, env)
end
