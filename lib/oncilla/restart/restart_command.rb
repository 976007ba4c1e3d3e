# frozen_string_literal: true

require "rbconfig"
require "shellwords"

module Oncilla
  module Restart
    # How this process was started, noted before the application can change it, so that it can be started again.
    # Paths within the release that it started in are followed to the release that is current by then.
    # @api private
    class RestartCommand
      LIBRARY = File.expand_path("../..", __dir__.to_s)

      # Where it started, by a path that keeps a link such as `current`.
      attr_reader :home

      # Where the application is, by the same kind of path.
      attr_reader :directory

      # Capistrano's template has `restart_command "bundle exec puma"`, and Puma cannot take over from Oncilla.
      def self.puma?(command) = command.b.match?(%r{(\A|[ /])puma( |\z)}) && !command.b.match?(%r{[ /]oncilla( |\z)})

      def initialize(settings, argv:, home: nil)
        @release = Dir.pwd
        @home = if_here(settings.directory) || home || if_here(ENV.fetch("PWD", nil)) || @release
        @directory = File.expand_path(settings.directory || ".", @home)
        @gemfile = ENV.fetch("BUNDLE_GEMFILE", nil) if bundled?
        @environment = defined?(::Bundler) ? ::Bundler.original_env : ENV.to_h
        @command = program(settings.restart_command) + argv
      end

      # The release that a restart would start now.
      def release = File.realpath(home)

      # Whether the home has come to lead to another release since this process started.
      def superseded? = File.directory?(home) && release != @release

      # Runs a restart's hooks in the environment of the next program, which then gets what they have changed.
      def in_next_environment
        own = ENV.to_h
        begin
          ENV.replace(@environment)
          yield
          @gemfile = ENV.fetch("BUNDLE_GEMFILE", nil) if ENV["BUNDLE_GEMFILE"] != @environment["BUNDLE_GEMFILE"]
          @environment = ENV.to_h
        ensure
          ENV.replace(own)
        end
      end

      # The environment and the command for that release. The environment is whole.
      def for(release)
        gemfile = @gemfile || @environment["BUNDLE_GEMFILE"]
        environment = @environment.merge("PWD" => home, "BUNDLE_GEMFILE" => gemfile && follow(gemfile, release))
        [environment.compact, @command.map { |word| follow(word, release) }]
      end

      private

      def program(command)
        command && !RestartCommand.puma?(command) ? command.shellsplit : [RbConfig.ruby, *ruby_flags, $PROGRAM_NAME]
      end

      def if_here(path) = (path if path&.start_with?("/") && File.identical?(path, "."))

      def bundled? = $LOADED_FEATURES.any? { |feature| feature.end_with?("/bundler/setup.rb") }

      def ruby_flags
        [("--yjit" if defined?(RubyVM::YJIT) && RubyVM::YJIT.enabled?), ("-rbundler/setup" if @gemfile),
         ("-I#{LIBRARY}" unless defined?(Gem) && Gem.loaded_specs.key?("oncilla"))].compact
      end

      def follow(path, release)
        moved = File.join(release, path.delete_prefix("#{@release}/"))
        path.start_with?("#{@release}/") && File.exist?(moved) ? moved : path
      end
    end
  end
end
