# frozen_string_literal: true

require "test_helper"
require "support/app_bundle"

# Programs that pick their server before anything has required Oncilla: rackup, classic Sinatra and plain Capybara.
class RackAppsTest < ServerTest
  parallelize_me!

  RACK_3 = AppBundle.new("rackup" => "~> 2.2", "roda" => nil, "sinatra" => "~> 4.2")
  RACK_2 = AppBundle.new("rack" => "~> 2.2", "roda" => nil)
  WITH_PUMA = [RACK_3, RACK_2].to_h { |bundle| [bundle, bundle.with("puma" => "~> 8.0")] }.freeze
  CAPYBARA = AppBundle.new("capybara" => nil, "rack" => "~> 3.0")
  RACKUP = [*AppBundle::BUNDLE, "exec", "rackup", "-o", "127.0.0.1", "-p", "0"].freeze

  RODA = <<~RUBY
    require "roda"
    run(Class.new(Roda) { route { |r| r.root { env["SERVER_SOFTWARE"] } } })
  RUBY

  SINATRA = <<~RUBY
    require "sinatra"
    on_stop { puts "on_stop ran" }
    get("/") { env["SERVER_SOFTWARE"] }
  RUBY

  TWO_APPS = <<~RUBY
    require "capybara"
    servers = %w[one two].map { |name| Capybara::Server.new(->(env) { [200, {}, [name, env["SERVER_SOFTWARE"]]] }).boot }
    servers.each { |server| puts Net::HTTP.get(URI(server.base_url)) }
  RUBY

  { 3 => RACK_3, 2 => RACK_2 }.each do |version, bundle|
    define_method(:"test_rackup_serves_roda_on_rack_#{version}") do
      assert_served_by "oncilla", start_server(rackup: RODA, command: RACKUP, env: bundle.env)
    end

    define_method(:"test_beside_puma_rackup_on_rack_#{version}_picks_oncilla_by_name") do
      options = { rackup: RODA, command: RACKUP, env: WITH_PUMA[bundle].env }

      assert_served_by "puma", start_server(**options)
      assert_served_by "oncilla", start_server(**options, args: %w[-s oncilla])
    end
  end

  def test_classic_sinatra_serves_restarts_and_stops_on_ctrl_c
    server = sinatra(RACK_3)
    server.signal("USR2")
    server.await_log("Restarted")

    assert_served_by "oncilla", server
    assert_match(/with backup from Oncilla.*on_stop ran/m, server.log)
  end

  def test_beside_puma_sinatra_picks_oncilla_by_name
    assert_served_by "puma", sinatra(WITH_PUMA[RACK_3])
    assert_served_by "oncilla", sinatra(WITH_PUMA[RACK_3], "-s", "oncilla")
  end

  def test_capybara_serves_two_apps_on_rack_3_without_the_rackup_gem
    run = spawn_server(files: { "two.rb" => TWO_APPS }, command: [*AppBundle::RUBY, "two.rb"],
                       env: CAPYBARA.env)

    assert_predicate run.await_exit(timeout: 60), :success?, run.report
    assert_equal %w[one two], run.log.scan(/^(one|two)oncilla/i).flatten
  end

  private

  def sinatra(bundle, *args)
    start_server(files: { "app.rb" => SINATRA }, command: [*AppBundle::RUBY, "app.rb", "-o", "127.0.0.1", "-p", "0"],
                 args:, env: bundle.env)
  end

  def assert_served_by(name, server)
    assert_match(/\A#{name}/i, connect(server).get("/").body)
    server.signal("INT")

    assert_predicate server.await_exit, :success?, server.report
  end
end
