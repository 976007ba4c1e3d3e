# frozen_string_literal: true

# Rewrites the lists under gemfiles/pins.

require "bundler"
require_relative "../gemfiles/pins"

ruby_version = RUBY_VERSION[/\d+\.\d+/]
gemfiles = case ruby_version
           when "3.4" then FileList["Gemfile", "examples/rails/Gemfile", "gemfiles/*.gemfile"]
           when "3.2" then %w[Gemfile]
           else %w[Gemfile examples/rails/Gemfile gemfiles/rack_2.gemfile]
           end

desc "Pin every bundle of the running Ruby to the newest gems that it allows"
task :pins do
  rm_rf Pins::FOLDER, verbose: false
  gemfiles.each do |gemfile|
    lockfile = "#{gemfile}.#{ruby_version}.lock"
    rm_f lockfile, verbose: false
    Bundler.with_original_env { sh({ "BUNDLE_GEMFILE" => File.expand_path(gemfile) }, "bundle", "lock") }
    Pins.write(Pins.name_of(gemfile), lockfile)
  end
  next unless ruby_version == "3.4"

  # Loading the tests makes their bundles known, and exit! keeps them from running.
  ruby "-Itest", "-e", "ARGV.each { require _1 }; AppBundle.all.each(&:pin); exit!(true)",
       *Dir["./test/{ecosystem,parity}/**/*_test.rb"], verbose: false
end
