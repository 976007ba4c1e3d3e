# frozen_string_literal: true

require "test_helper"
require "support/pki"
require "support/tls_client"
require_relative "newcomer"

# Both ways to install, each followed by a first day's use with a new Rails app.
class InstallTest < ServerTest
  parallelize_me!

  ROUTES = <<~RUBY
    Rails.application.routes.draw do
      get "up" => "rails/health#show"
      get "loaded" => ->(_env) { [200, {}, [$LOADED_FEATURES.join("\\n")]] }
    end
  RUBY

  def setup
    @user = Newcomer.new
  end

  def after_teardown
    super
    @user.cleanup
  end

  def test_the_built_gem = assert_usable(@user.install_gem)

  def test_a_git_url_in_the_gemfile = assert_usable(@user.publish_repository)

  private

  def assert_usable(gemfile_line)
    @user.create_app(gemfile_line)
    { "config/routes.rb" => ROUTES, **Pki.files }.each { |name, text| File.write(File.join(@user.app, name), text) }

    assert_serves_in_development
    assert_serves_in_production
    assert_draws_a_report
  end

  def assert_serves_in_development
    server = spawn_app([File.join(@user.app, "bin/rails")], "server", "-b", "127.0.0.1", "-p", "0").await_ready

    assert_equal 200, connect(server).get("/up").status
    assert_loads_only_what_was_installed connect(server).get("/loaded").body.lines(chomp: true)
    server.signal("INT")

    assert_predicate server.await_exit, :success?, server.report
    refute_match(/warning|error/i, server.stderr)
  end

  def assert_loads_only_what_was_installed(features)
    installed = features.select { |path| path.start_with?("#{@user.gem_home}/") }

    assert_empty(features.select { |path| path.start_with?("#{PROJECT_ROOT}/") || path.include?("/puma-") })
    ["/oncilla.#{RbConfig::CONFIG["DLEXT"]}", "/compat/puma.rb", "/compat/rack/handler/puma.rb"].each do |ending|
      assert(installed.any? { |path| path.end_with?(ending) }, "#{ending} is not among #{installed}")
    end
  end

  # A restart runs the installed command anew, and TLS shows that the build has found OpenSSL.
  def assert_serves_in_production
    server = spawn_app([*AppBundle::BUNDLE, "exec", "oncilla"], *%w[-e production -w 2 --gvl-log gvl --pidfile pid],
                       "-b", "ssl://127.0.0.1:0?cert=cert.pem&key=key.pem").await_ready

    assert_equal 200, get_securely(server, "/up").status
    @user.bundle("exec", "oncillactl", "-F", "-", "-P", "pid", "restart")
    server.await_log("Restarted", timeout: 60)

    assert_equal 200, get_securely(server, "/up").status
    get_securely(server, "/loaded")
    server.signal("INT")

    assert_predicate server.await_exit, :success?, server.report
  end

  def assert_draws_a_report
    page = @user.bundle("exec", "oncilla", "report", "gvl", "--html").b

    assert_includes page, "/loaded"
    assert_includes page, "Chart.js Contributors"
  end

  def spawn_app(command, *args)
    spawn_server(command:, args:, chdir: @user.app, env: @user.env.merge("SECRET_KEY_BASE" => "only for tests"))
  end

  def get_securely(server, path)
    client = TlsClient.new(server.url)
    client.get(path)
  ensure
    client&.close
  end
end
