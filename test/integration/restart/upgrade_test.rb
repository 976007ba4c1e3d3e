# frozen_string_literal: true

require "open3"
require "test_helper"
require_relative "restart_helpers"

# A server that runs an earlier Oncilla restarts into this one, and no client notices.
class RestartUpgradeTest < ServerTest
  include RestartHelpers

  parallelize_me!

  FORMER_COMMIT = "0fe23b1"
  FORMER = File.join(PROJECT_ROOT, "tmp/former/#{FORMER_COMMIT}-#{RbConfig::CONFIG["ruby_version"]}")
  # Each boot runs the Oncilla that the link leads to, as after a `bundle update`.
  LAUNCHER = <<~'RUBY'
    File.symlink(ENV.fetch("FORMER"), "oncilla") unless File.symlink?("oncilla")
    root = File.realpath("oncilla")
    $LOAD_PATH.unshift("#{root}/lib")
    load "#{root}/exe/oncilla"
  RUBY
  CONFIG = <<~RUBY
    metrics "tcp://127.0.0.1:0"
    activate_control_app
    state_path "state.yml"
  RUBY
  # A release is named after the Oncilla that loads it.
  RACKUP = <<~RUBY.freeze
    name = $LOADED_FEATURES.any? { |path| path.start_with?(#{FORMER.dump}) } ? "former" : "present"
    run ->(env) { [200, { "release" => name }, [env["rack.input"].read]] }
  RUBY

  MODES.each_key do |mode|
    define_method(:"test_#{mode}_fails_no_request_and_keeps_its_sockets") do
      start_former(mode)
      state = File.read(server.path("state.yml"))
      under_traffic(from: "former") do
        File.unlink(server.path("oncilla"))
        File.symlink(PROJECT_ROOT, server.path("oncilla"))
        restart

        assert_serves "present"
      end

      assert_equal state, File.read(server.path("state.yml"))
      assert_equal 1, server.log.scan(/Metrics on \S+/).uniq.size
      assert_empty server.stderr
      assert_stops
    end
  end

  private

  def start_former(mode)
    build_former
    start(mode, config: CONFIG, rackup: RACKUP, files: { "launch.rb" => LAUNCHER }, env: { "FORMER" => FORMER },
                command: [RbConfig.ruby, "launch.rb"], binds: [ServerProcess::LOOPBACK])
  end

  def build_former
    FileUtils.mkdir_p("#{FORMER}/build")
    File.open("#{FORMER}.lock", "w") do |lock|
      lock.flock(File::LOCK_EX)
      library = "#{FORMER}/lib/oncilla/#{RbConfig::CONFIG["ruby_version"]}/oncilla.#{RbConfig::CONFIG["DLEXT"]}"
      compile_former(library) unless File.exist?(library)
    end
  end

  def compile_former(library)
    execute("git", "-C", PROJECT_ROOT, "archive", "-o", "#{FORMER}/source.tar", FORMER_COMMIT)
    execute("tar", "-xf", "../source.tar", "-C", FORMER)
    execute(RbConfig.ruby, "../ext/oncilla/extconf.rb")
    execute("make", "-j2")
    FileUtils.mkdir_p(File.dirname(library))
    File.rename("#{FORMER}/build/#{File.basename(library)}", library)
  end

  def execute(*command)
    output, status = Open3.capture2e(*command, chdir: "#{FORMER}/build")

    assert_predicate status, :success?, "#{command.join(" ")} failed. It needs a clone with history.\n#{output}"
  end
end
