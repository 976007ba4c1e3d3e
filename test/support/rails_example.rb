# frozen_string_literal: true

require "bundler"
require "fileutils"
require "open3"
require "tmpdir"

# Options for ServerProcess that run examples/rails in its own bundle, with a seeded database outside the checkout.
#
#   shared_server(**RailsExample.oncilla)
module RailsExample
  ROOT = File.expand_path("../../examples/rails", __dir__)
  BUNDLED_RUBY = [RbConfig.ruby, "-rbundler/setup"].freeze
  ONCILLA = [*BUNDLED_RUBY, File.expand_path("../../exe/oncilla", __dir__)].freeze
  RAILS = [RbConfig.ruby, File.join(ROOT, "bin/rails")].freeze

  @lock = Mutex.new

  class << self
    # The `oncilla` command on a free loopback port. It reads the example's config/puma.rb.
    def oncilla(environment: "production", env: {})
      { command: ONCILLA, binds: [ServerProcess::LOOPBACK], chdir: ROOT, env: variables(environment).merge(env) }
    end

    # `rails server` with these arguments.
    def rails_server(*args, environment: "development", env: {})
      { command: [*RAILS, "server"], args:, chdir: ROOT, env: variables(environment).merge(env) }
    end

    # The variables of the example's bundle, with no database named.
    def app_variables(environment)
      outside_this_bundle = ENV.keys.to_h { |name| [name, Bundler.original_env[name]] }.reject { |k, v| ENV[k] == v }
      outside_this_bundle.merge("BUNDLE_GEMFILE" => File.join(ROOT, "Gemfile"), "RAILS_ENV" => environment,
                                "RAILS_LOG_LEVEL" => "info", "SECRET_KEY_BASE" => "only for tests")
    end

    private

    def variables(environment) = app_variables(environment).merge("DATABASE_URL" => database_url)

    # One database serves the whole run, since preparing it costs a boot of Rails.
    def database_url = @lock.synchronize { @database_url ||= prepare_database }

    def prepare_database
      dir = Dir.mktmpdir("oncilla-rails")
      Minitest.after_run { FileUtils.rm_rf(dir) }
      url = "sqlite3:#{dir}/example.sqlite3"
      env = app_variables("production").merge("DATABASE_URL" => url)
      output, status = Open3.capture2e(env, *RAILS, "db:prepare", chdir: ROOT)
      status.success? ? url : raise("Could not prepare the Rails example. Has bin/setup run?\n#{output}")
    end
  end
end
