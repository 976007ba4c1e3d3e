# frozen_string_literal: true

require "bundler"

# Runs commands in one of the bundles under gemfiles/, installing it first if need be.
module Bundle
  extend Rake::FileUtilsExt

  def self.install(gemfile)
    within(gemfile) do |env|
      # `bundle check` would settle for the gems that are installed.
      ready = !ENV["UNPINNED"] && system(env, "bundle", "check", %i[out err] => File::NULL)
      ready or sh(env, "bundle", "install", verbose: false)
    end
  end

  def self.exec(gemfile, *command)
    install(gemfile)
    puts command.join(" ")
    within(gemfile) { |env| system(env, "bundle", "exec", *command) or abort "Failed: #{command.join(" ")}" }
  end

  def self.within(gemfile) = Bundler.with_original_env { yield("BUNDLE_GEMFILE" => File.expand_path(gemfile)) }
  private_class_method :within
end
