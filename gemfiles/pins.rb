# frozen_string_literal: true

require "fileutils"

# The exact version of every gem in a bundle, for this Ruby: one list under pins/ for each. `rake pins` rewrites them.
# With UNPINNED set, or on a Ruby that has no lists, Bundler chooses freely.
module Pins
  FOLDER = File.expand_path("pins/#{RUBY_VERSION[/\d+\.\d+/]}", __dir__)

  def self.path(name) = File.join(FOLDER, "#{name}.txt")

  # Gem name => version.
  def self.read(name) = ENV["UNPINNED"] || !File.exist?(path(name)) ? {} : File.foreach(path(name)).to_h(&:split)

  # Such as "examples-rails" or "lint". The development bundle is "main".
  def self.name_of(gemfile)
    name = File.expand_path(gemfile).delete_prefix("#{File.dirname(__dir__)}/")
    name == "Gemfile" ? "main" : name.gsub(%r{\Agemfiles/|[./]gemfile\z}i, "").tr("/", "-")
  end

  def self.write(name, lockfile)
    specs = Bundler::LockfileParser.new(File.read(lockfile)).specs
    lines = specs.select { _1.source.is_a?(Bundler::Source::Rubygems) }.map { "#{_1.name} #{_1.version}\n" }
    FileUtils.mkdir_p(FOLDER)
    File.write(path(name), lines.uniq.join)
  end
end
