# frozen_string_literal: true

require_relative "config_helper"
require "oncilla/config/listing"

class WarmSettingsTest < Minitest::Test
  include ConfigHelper

  def test_thresholds_as_people_write_them
    ["500, 5000", "[500, 5000]", "[500, 5000, false]", "'500,5000'", "' 500  5_000 '", "'[500, 5000]'"].each do |typed|
      assert_equal [500, 5000], load_settings("workers 2\nrefork_after #{typed}").refork_thresholds, typed
    end
    assert_equal [500, 5000], load_settings(env: { "ONCILLA_REFORK_AFTER" => "500, 5000\r" }).refork_after
  end

  def test_pumas_names_count_unless_oncillas_is_given
    { "" => nil, "fork_worker" => [1000], "fork_worker 0" => [], "mold_worker 1, 2" => [1, 2], "mold_worker" => [1000],
      "fork_worker\nrefork_after 7" => [7], "fork_worker\nrefork_after false" => nil,
      "refork_after 7\nworkers 0" => nil }.each do |text, thresholds|
      assert_equal [thresholds], [load_settings("workers 2\n#{text}").refork_thresholds], text
    end
  end

  def test_what_is_no_threshold_is_refused
    { "-1" => "out of range", "true" => "not a whole number", "'1,500'" => "one count or two", "" => "got 0 values" }
      .each { |typed, problem| assert_includes refusal("refork_after #{typed}"), problem }
  end

  def test_paths_as_people_write_them
    ["'/', '/a?b=1,2'", "%w[/ a?b=1,2]", "'/, /a?b=1,2'", "'/,/a?b=1,2#top'", "'/'\nwarm_up '/a?b=1,2'"].each do |typed|
      assert_equal %w[/ /a?b=1,2], load_settings("warm_up #{typed}").warm_up.map(&:target), typed
    end
    assert_equal %w[/ /a?b=1,2], load_settings(env: { "ONCILLA_WARM_UP" => "/,/a?b=1,2," }).warm_up.map(&:target)
    assert_empty load_settings("warm_up '/'", flags: { warm_up: "off" }).warm_up
  end

  def test_a_header_can_start_no_other_and_no_secret_is_shown
    message = refusal(%(warm_up "/", headers: { cookie: "s3cret\\r\\nx: y" }))
    listing = Oncilla::Config::Listing.new(load_settings(%(warm_up "/a?s3cret", headers: { cookie: "s3cret" }))).given

    assert_includes message, "control character in the header cookie"
    refute_match(/s3cret/, [message, *listing].join)
  end

  def test_what_cannot_be_replayed_is_refused
    { "'/a/*'" => "is not a path", "'ftp://a/b'" => "is not a path", "'/', header: {}" => "no keyword `header:`",
      "'/', headers: 'a'" => "as a Hash", "'/', budget: 0" => "out of range" }.each do |typed, problem|
      assert_includes refusal("warm_up #{typed}"), problem
    end
  end
end
