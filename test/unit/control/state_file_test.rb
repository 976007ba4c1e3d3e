# frozen_string_literal: true

require "test_helper"
require "tmpdir"
require "yaml"

require "oncilla/control/state_file"

class StateFileTest < Minitest::Test
  StateFile = Oncilla::Control::StateFile
  FIXTURE = File.join(PROJECT_ROOT, "test/fixtures/state/version_1.yml")
  VERSION_1 = { "pid" => "4242", "control_url" => "unix:///tmp/oncilla-control-6020d9f07f16701a.sock",
                "control_auth_token" => "0123456789", "running_from" => '/srv/my "shop"/current',
                "oncilla_state" => "1" }.freeze

  def setup = @folder = Dir.mktmpdir

  def teardown = FileUtils.rm_rf(@folder)

  def test_version_1_is_read = assert_equal(VERSION_1, StateFile.read(FIXTURE))

  def test_it_reads_the_same_after_an_editor_has_saved_it
    text = File.read(FIXTURE)
    ["\uFEFF#{text}", "\uFEFF#{text}".encode("UTF-16LE"), text.gsub("\n", "\r\n"), text.tr("\n", "\r"), text.chomp,
     text.gsub("\n", "  # note\n\n"), YAML.load_file(FIXTURE).to_yaml].each do |variant|
      File.binwrite(path, variant)

      assert_equal VERSION_1, StateFile.read(path), variant.inspect
    end
  end

  def test_pumas_file_is_read_as_text
    File.write(path, "---\npid: 7\ncontrol_url: tcp://[::1]:9293\ncontrol_auth_token: 0123\n")

    assert_equal %w[7 tcp://[::1]:9293 0123], StateFile.read(path).values
  end

  def test_a_directory_whose_name_is_no_text_does_not_hide_the_pid
    File.binwrite(path, %(---\npid: 7\nrunning_from: "/caf\xE9"\n))

    assert_equal "7", StateFile.read(path)["pid"]
  end

  def test_what_is_no_yaml_is_refused_with_its_line
    File.write(path, %(pid: 7\ncontrol_url: "unix://a\n))

    assert_match(/state:\d: .*is YAML/, assert_raises(Oncilla::Error) { StateFile.read(path) }.message)
  end

  def test_any_token_comes_back_here_and_in_yaml
    ["007", "a \"b\" \\x41 # c", "é: 'd'", "x\npid: 1"].each do |token|
      keeping(token) do
        assert_equal [token, Process.pid.to_s], StateFile.read(path).values_at("control_auth_token", "pid")
        assert_equal token, YAML.load_file(path).fetch("control_auth_token")
      end
    end
  end

  def test_it_is_written_through_a_link
    File.symlink("shared", path)

    keeping { assert_equal %w[shared state], Dir.children(@folder).sort }

    assert_equal ["state"], Dir.children(@folder)
  end

  def test_a_file_that_another_server_has_taken_over_stays
    keeping { File.write(path, "pid: 1\n") }

    assert_path_exists path
  end

  def test_nothing_but_a_file_is_replaced
    File.mkfifo(path)

    assert_includes assert_raises(Oncilla::BootError) { keeping { flunk } }.message, "not a regular file"
  end

  private

  def path = File.join(@folder, "state")

  def keeping(token = nil)
    file = StateFile.new(path, mode: 0o600)
    file.write(control_url: nil, control_auth_token: token)
    yield
    file.remove
  end
end
