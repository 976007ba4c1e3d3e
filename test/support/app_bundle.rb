# frozen_string_literal: true

require "bundler"
require "digest/sha2"
require "fileutils"
require "open3"
require "tmpdir"

require_relative "../../gemfiles/pins"

# A bundle of this checkout and other gems, installed on first use. It and the apps generated with it are kept
# under tmp/ecosystem. Make it as the test file loads, so that `rake pins` finds it.
#
#   SINATRA = AppBundle.new("sinatra" => "~> 4.2", "rackup" => nil)
#   start_server(files: { "app.rb" => APP }, command: [*AppBundle::RUBY, "app.rb"], env: SINATRA.env)
class AppBundle
  ROOT = File.expand_path("../..", __dir__)
  CACHE = File.join(ROOT, "tmp/ecosystem", RUBY_VERSION)
  RUBY = [RbConfig.ruby, "-rbundler/setup"].freeze
  ONCILLA = [*RUBY, File.join(ROOT, "exe/oncilla")].freeze
  BUNDLE = [RbConfig.ruby, Gem.bin_path("bundler", "bundle")].freeze
  ONCILLA_LINE = "gem \"oncilla\", path: #{ROOT.dump}".freeze

  def self.all = @all ||= []

  # Each gem's name leads to its version, to the options of its Gemfile line, or to nil.
  def initialize(gems)
    @gems = gems
    AppBundle.all << self
  end

  # The same bundle with more gems, such as `"puma" => "~> 8.0"`.
  def with(gems) = AppBundle.new(@gems.merge(gems))

  # The path of the installed Gemfile.
  def gemfile
    @gemfile ||= File.join(cached("bundle") { |dir| File.write("#{dir}/Gemfile", text) }, "Gemfile").tap do |path|
      install(path)
    end
  end

  # The variables that take a child process out of the tests' bundle and into this one.
  def env(gemfile = self.gemfile)
    ENV.keys.to_h { |name| [name, Bundler.original_env[name]] }.reject { |name, value| ENV[name] == value }
       .merge("BUNDLE_GEMFILE" => gemfile)
  end

  # Runs a command with those variables and returns its output, or raises with that output.
  def run(*command, env: self.env, **options)
    output, status = Open3.capture2e(env, *command, **options)
    status.success? ? output : raise("#{command.join(" ")} failed (#{status}):\n#{output}")
  end

  # Installs a Gemfile, asking the registry only if a gem is missing. One install runs at a time.
  def install(path)
    locked("install") do
      unresolved = ENV.fetch("UNPINNED", nil) && !File.exist?("#{path}.lock")
      ready = !unresolved && system(env(path), *BUNDLE, "check", %i[out err] => File::NULL)
      ready or run(*BUNDLE, "install", env: env(path))
    end
  end

  # The folder that the block has filled, now or in an earlier run with the same gems and key. Change only a copy.
  def cached(name, key = nil)
    dir = File.join(CACHE, "#{name}-#{Digest::SHA256.hexdigest([text, key].inspect)[0, 12]}")
    locked(File.basename(dir)) do
      next if File.exist?("#{dir}.done")

      FileUtils.rm_rf(dir)
      FileUtils.mkdir_p(dir)
      yield dir
      FileUtils.touch("#{dir}.done")
    end
    dir
  end

  # Writes this bundle's list of versions, from the newest gems that it allows.
  def pin
    Dir.mktmpdir do |dir|
      File.write("#{dir}/Gemfile", text({}))
      run(*BUNDLE, "lock", env: env("#{dir}/Gemfile"))
      Pins.write(pins_name, "#{dir}/Gemfile.lock")
    end
  end

  private

  def pins_name = "test-#{@gems.keys.last || "alone"}-#{Digest::SHA256.hexdigest(@gems.inspect)[0, 6]}"

  # Only Ruby 3.4 has lists for these bundles.
  def pins
    missing = RUBY_VERSION.start_with?("3.4.") && !File.exist?(Pins.path(pins_name))
    missing ? raise("The bundle #{@gems} has no pins. Run `rake pins`.") : Pins.read(pins_name)
  end

  def text(versions = pins)
    lines = @gems.merge(versions.except(*@gems.keys).transform_values { { require: false } }).map do |name, detail|
      "gem #{[name, versions[name], detail].compact.map(&:inspect).join(", ")}"
    end
    ['source "https://rubygems.org"', ONCILLA_LINE, *lines, ""].join("\n")
  end

  def locked(name)
    FileUtils.mkdir_p(CACHE)
    File.open(File.join(CACHE, "#{name}.lock"), File::CREAT | File::RDWR) do |file|
      file.flock(File::LOCK_EX)
      yield
    end
  end
end
