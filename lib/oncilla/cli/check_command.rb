# frozen_string_literal: true

require_relative "../base/features"
require_relative "../config/differences"
require_relative "../config/listing"
require_relative "../config/thruster"
require_relative "../launcher/warnings"
require_relative "../logging/log"
require_relative "arguments"
require_relative "boot_guard"

module Oncilla
  module CLI
    # `oncilla check`.
    # @api private
    class CheckCommand
      USAGE = <<~TEXT
        Usage: oncilla check [options] [config.ru]

        Runs the config files and loads their plugins, as a server would. Then it shows your settings with their
        sources, and the differences from Puma. The status is 1 if the configuration has an error.

        Config files are Ruby, so whatever they do happens, such as a query or a shell command. Hooks do not run, and
        nothing listens. If a file starts to boot the application, by loading config/environment.rb or the rackup file
        or by calling Rails' initialize!, the check stops there and shows what it has read.

          --defaults   Also show the settings that have their default
          --boot-app   Let a config file boot the application, and check the rest

        It also takes the server's options, which `oncilla --help` lists.
      TEXT

      def initialize(argv, env:, out:, err:)
        @argv = argv
        @env = env
        @out = out
        @log = Log.new(out:, err:)
        @defaults = @boot_app = false
      end

      def run
        arguments = Arguments.new(@argv) do |parser|
          parser.on("--defaults") { @defaults = true }
          parser.on("--boot-app") { @boot_app = true }
        end
        arguments.action == :serve ? check(arguments.loader(@env)) : @out.write(USAGE)
        0
      end

      private

      def check(loader)
        guard = BootGuard.new(loader)
        settings = @boot_app ? loader.settings : guard.watch { loader.settings }
        settings ? report(settings) : report_part(loader, guard.position)
      end

      def report(settings)
        warnings = [*Launcher::Warnings.new(settings, log: @log).to_a, *missing_rackup(settings)]
        list(settings)
        section("Differences from Puma", Config::Differences.new(settings).to_a.map { |line| "  #{line}" })
        section("Built with", ["  #{Features}"])
        replace_thruster(Config::Thruster.new(settings, @env))
        warnings.each { |warning| @log.warn(warning) }
        @log.info("The configuration is valid#{", with the warnings above" if warnings.any?}.")
      end

      def replace_thruster(thruster)
        lines = thruster.present? ? thruster.lines : [] #: Array[String]
        section("To do without Thruster, put in config/oncilla.rb", lines.map { |line| "  #{line}" }) if lines.any?
      end

      # Differences and warnings are left out, since the lines that have not run may change them.
      def report_part(loader, position)
        list(Config::Settings.new(loader.layers, files: loader.paths))
        loader.layers.flat_map(&:warnings).each { |warning| @log.warn(warning) }
        @log.warn("#{position}: this boots the application, so the check stopped here and the rest was not checked. " \
                  "--boot-app goes on, and runs the application's initializers.")
      end

      def list(settings)
        listing = Config::Listing.new(settings)
        section("Config files", settings.files.map { |path| "  #{path}" })
        section("Settings given", listing.given)
        section("Defaults", listing.defaults) if @defaults
      end

      def section(title, lines) = ["#{title}:", *(lines.empty? ? ["  none"] : lines), ""].each { @log.info(_1) }

      # No error, since a config is often checked away from the machine that it is for.
      def missing_rackup(settings)
        path = File.absolute_path(settings.rackup, settings.directory || ".")
        settings.app || File.file?(path) ? [] : ["#{path} does not exist here, so a server would not boot."]
      end
    end
  end
end
