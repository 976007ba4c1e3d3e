# frozen_string_literal: true

require "digest"
require "fileutils"
require "json"
require "open3"
require "tmpdir"

module Bench
  module RealApp
    # Installs and seeds a copy of apps/forum under tmp/, and keeps it for the next run.
    class Forum
      SOURCE = File.join(ROOT, "benchmarks/apps/forum")
      GEMFILE = File.join(ROOT, "gemfiles/real_app.gemfile")
      FOLDER = File.join(ROOT, "tmp/real_app")
      APP = File.join(FOLDER, "forum")
      SEEDED = File.join(APP, "seeded.sqlite3")
      STAMP = File.join(APP, "stamp")
      # Thredded's cached posts expire after a week.
      KEEP_SECONDS = 6 * 24 * 3600

      # Yields the forum with a new copy of the database. The servers of a run share it, so all see the same data.
      def self.prepare
        Dir.mktmpdir("oncilla-bench") { |dir| yield new(File.join(dir, "forum.sqlite3")) }
      end

      def initialize(database)
        @database = database
        @gemfiles = Hash.new { |known, checkout| known[checkout] = install(checkout) }
        build unless current?
        FileUtils.cp(SEEDED, database)
      end

      def title = "Thredded #{gems.fetch("thredded")} on Rails #{gems.fetch("rails")}"

      # Kind of page => its class, weight and requests.
      def pages = JSON.load_file(File.join(APP, "pages.json"), symbolize_names: true)

      # The `rackup:` and `env:` options of Server.run, with the Oncilla of that checkout.
      def server_options(checkout:, pool:)
        { rackup: File.join(APP, "config.ru"), env: variables(@gemfiles[checkout], @database, pool) }
      end

      private

      # Name => version.
      def gems
        lockfile = File.read("#{@gemfiles[ROOT]}.#{RUBY_VERSION[/\d+\.\d+/]}.lock")
        Bundler::LockfileParser.new(lockfile).specs.to_h { [_1.name, _1.version.to_s] }.except("oncilla")
      end

      def variables(gemfile, database, pool)
        { "BUNDLE_GEMFILE" => gemfile, "RAILS_ENV" => "production",
          "DATABASE_URL" => "sqlite3:#{database}?pool=#{pool}&timeout=5000" }
      end

      def current? = File.exist?(STAMP) && File.read(STAMP) == digest && Time.now - File.mtime(STAMP) < KEEP_SECONDS

      def digest
        sources = Dir.glob("**/*.{rb,ru,yml}", base: SOURCE).map { |name| File.join(SOURCE, name) }
        Digest::SHA256.hexdigest([*sources.map { |path| File.read(path) }, *gems].join)
      end

      def build
        warn "Seeding the forum in #{APP}"
        FileUtils.rm_rf(APP)
        FileUtils.mkdir_p(FOLDER)
        FileUtils.cp_r(SOURCE, APP)
        run(variables(@gemfiles[ROOT], SEEDED, 5), RbConfig.ruby, "--yjit", "setup/run.rb", chdir: APP)
        File.write(STAMP, digest)
      end

      def install(checkout)
        gemfile = checkout == ROOT ? GEMFILE : write_gemfile(checkout)
        run({ "BUNDLE_GEMFILE" => gemfile }, "sh", "-c", "bundle check || bundle install", chdir: ROOT)
        gemfile
      end

      # The same gems, with another Oncilla.
      def write_gemfile(checkout)
        lines = [%(source "https://rubygems.org"), %(gem "oncilla", path: #{checkout.dump}),
                 *gems.map { |name, version| "gem #{name.dump}, #{version.dump}, require: false" }]
        path = File.join(FOLDER, "#{Digest::SHA256.hexdigest(checkout)[0, 8]}.gemfile")
        File.write(path, lines.join("\n"))
        path
      end

      def run(env, *command, chdir:)
        output, status = Bundler.with_original_env { Open3.capture2e(env, *command, chdir:) }
        status.success? or raise Error, "#{command.join(" ")} failed:\n#{output.lines.last(40).join}"
      end
    end
  end
end
