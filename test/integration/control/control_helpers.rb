# frozen_string_literal: true

require "json"
require "open3"
require "stringio"

require "oncilla/cli/control_command"
require_relative "../restart/restart_helpers"

# For tests that drive a server through its control app and its state file.
module ControlHelpers
  include RestartHelpers

  STATE = 'state_path "state.yml"'
  CONTROL = "activate_control_app\n#{STATE}".freeze
  Outcome = Struct.new(:status, :out, :err)

  def after_teardown
    super
    FileUtils.rm_rf(@sockets) if @sockets
  end

  private

  # A killed server leaves the socket that it named, so that goes to a folder of the test's.
  def start(mode, env: {}, **options)
    super(mode, env: { "TMPDIR" => @sockets ||= Dir.mktmpdir("control", "/tmp") }.merge(env), **options)
  end

  def state_path = server.path("state.yml")

  def state = Oncilla::Control::StateFile.read(state_path)

  def control(action, token: state["control_auth_token"], url: state.fetch("control_url"))
    once(url.sub("tcp:", "http:"), "GET", "/#{action}#{"?token=#{token}" if token}")
  end

  def json(action) = JSON.parse(control(action).body)

  def stats = json("stats")

  def hold_request = connect.send_request("GET", "/held")

  def oncillactl(*argv)
    out = StringIO.new
    err = StringIO.new
    Outcome.new(Oncilla::CLI::ControlCommand.new(argv, env: {}, out:, err:).run, out.string, err.string)
  end

  def run_program(*command)
    out, err, status = Open3.capture3(Unbundled::VARIABLES, RbConfig.ruby, *command, chdir: server.dir)
    Outcome.new(status.exitstatus, out, err)
  end
end
