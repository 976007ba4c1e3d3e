# frozen_string_literal: true

require_relative "config_helper"

class BindsTest < Minitest::Test
  include ConfigHelper

  ANY = Oncilla::Config::Bind.authority(Oncilla::Config::Bind.default_host, 3000)

  def test_addresses_read_as_people_type_them
    {
      "tcp://127.0.0.1:3000" => "tcp://127.0.0.1:3000", "http://LocalHost:3000/" => "tcp://localhost:3000",
      " 0.0.0.0:3000 " => "tcp://0.0.0.0:3000", "tcp://[::1]:3000" => "tcp://[::1]:3000",
      ":3000" => "tcp://#{ANY}", "tcp://*:3000" => "tcp://#{ANY}",
      "unix:///run/a.sock" => "unix:///run/a.sock", "unix:/run/a.sock" => "unix:///run/a.sock",
      "unix://tmp/my app.sock" => "unix://tmp/my app.sock", "unix://my%20é.sock" => "unix://my é.sock",
      "unix:///run/two  spaces" => "unix:///run/two  spaces", "unix://@app" => "unix://@app"
    }.each { |typed, meant| assert_equal meant, bind(typed).to_s }
  end

  def test_what_is_not_an_address_is_refused
    ["", "3000", "localhost", "tcp://a", "tcp://::1:3000", "tcp://a:1/path", "udp://a:1", "unix://"].each do |url|
      assert_match(/is not an address\. Use tcp:/, refusal(flags: { bind: url }), url)
    end
    assert_match(/70000 is not a port/, refusal('bind "tcp://localhost:70000"'))
  end

  def test_tcp_parameters
    assert_equal([nil, true], bind("tcp://a:1").then { [_1.backlog, _1.low_latency] })
    assert_equal([16, false], bind("tcp://a:1?backlog=16&low_latency=false").then { [_1.backlog, _1.low_latency] })
    assert bind("tcp://a:1?low_latency").low_latency
    assert_match(/"mode" is not a parameter.*backlog, low_latency/, refusal(flags: { bind: "tcp://a:1?mode=0600" }))
  end

  def test_reuse_port_is_off_unless_asked_for_and_only_for_tcp
    queries = ["", "?reuse_port=false", "?reuse_port=true", "?reuse_port"]

    assert_equal([false, false, true, true], queries.map { |query| bind("tcp://a:1#{query}").reuse_port })
    assert_match(/"maybe" is neither on nor off/, refusal('bind "tcp://a:1?reuse_port=maybe"'))
    assert_match(/"reuse_port" is not a parameter/, refusal(flags: { bind: "unix://a?reuse_port=true" }))
  end

  def test_unix_permissions
    assert_equal([0o777, 0o660, 0o666], ["", "?mode=0660", "?umask=0111"].map { |query| bind("unix://a#{query}").mode })
    assert_match(/octal with a leading zero/, refusal('bind "unix://a?mode=rw"'))
  end

  def test_ports_and_binds_add_up_until_they_are_cleared
    settings = load_settings(<<~RUBY)
      port 1
      clear_binds!
      port "3000"
      port 3001, "::1"
      port 3002, "[::1]"
      bind "unix://a"
    RUBY

    assert_equal %W[tcp://#{ANY} tcp://[::1]:3001 tcp://[::1]:3002 unix://a], settings.binds.map(&:to_s)
  end

  def test_a_port_from_an_unset_variable_is_an_error
    assert_equal "config/oncilla.rb:1: port nil is not a port. Use 0 to 65535.", refusal("port nil")
  end

  private

  def bind(url) = load_settings(flags: { bind: url }).binds.fetch(0)
end
