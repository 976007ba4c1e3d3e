# frozen_string_literal: true

require "test_helper"

require "oncilla/cli/arguments"
require "oncilla/control/access"

class ControlSettingsTest < Minitest::Test
  def test_the_token_is_random_unless_it_is_given_or_turned_off
    assert_equal 2, [access, access(auth_token: nil)].map(&:token).grep(/\A\h{32}\z/).uniq.size
    assert_equal "12345", access("auto", auth_token: 12_345).token
    [{ no_token: true }, { auth_token: "" }, { auth_token: "none" }].each { |off| assert_nil access(off).token }
  end

  def test_only_the_ends_of_a_token_are_trimmed = assert_equal("a\u00A0b", access(auth_token: " a\u00A0b\n").token)

  def test_umask_narrows_a_named_socket = assert_equal(0o770, access("unix://c.sock", umask: 0o007).bind.mode)

  def test_no_message_repeats_a_token
    [[{ auth_token: "se\ncret" }], [{ auth_token: "\xFFcret" }], ["auto", { token: "secret" }],
     %w[auto secret]].each do |arguments|
      refute_includes assert_raises(Oncilla::ConfigError) { access(*arguments) }.message, "cret"
    end
  end

  def test_permissions_are_octal
    assert_equal([0o640] * 3, %w[640 0640 0o640].map { |mode| flags("--state-permission", mode).state_permission })
    assert_raises(Oncilla::ConfigError) { Oncilla::Config::Layer.new.set(:state_permission, 640, source: "file") }
  end

  def test_the_flag_for_activated_sockets_may_stand_alone
    modes = [[], ["only"]].map { |rest| flags("--bind-to-activated-sockets", *rest).bind_to_activated_sockets }

    assert_equal [true, :only], modes
  end

  def test_a_data_token_outlasts_a_config_that_fails_to_load
    kept = ["see", :none, nil].map do |data_token|
      former = access("auto", { data_token: }).to_exec_state
      Oncilla::Control::Access.new(flags, former:).tap(&:keep_former_rules).data_token
    end

    assert_equal ["see", false, nil], kept
  end

  private

  def flags(*argv) = Oncilla::Config::Settings.new([Oncilla::CLI::Arguments.new(argv).layer])

  def access(*arguments)
    layer = Oncilla::Config::Layer.new.set(:activate_control_app, *arguments, source: "file")
    Oncilla::Control::Access.new(Oncilla::Config::Settings.new([layer]))
  end
end
