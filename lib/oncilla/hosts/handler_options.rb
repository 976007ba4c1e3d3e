# frozen_string_literal: true

require "stringio"

require_relative "../config"
require_relative "../logging/log"

module Oncilla
  module Hosts
    # Turns the options that rackup, Rails and Sinatra pass to a handler into Settings.
    #
    # They count as flags. Rails also passes its own defaults, and lists what the user really typed under
    # :user_supplied_options. The rest then yield to the config files.
    # @api private
    class HandlerOptions
      SOURCE = "the server options"
      ALIASES = { Threads: :threads, Verbose: :log_requests }.freeze
      RACKUP_FLAGS = { environment: "--env", Host: "--host", Port: "--port", pid: "--pid", include: "--include",
                       require: "--require", builder: "--builder", quiet: "--quiet", warn: "--warn" }.freeze

      def initialize(app, options)
        @options = options.compact.merge(app:)
        # A server that is in the background already must keep its pid.
        @options[:restart_cmd] &&= @options[:restart_cmd].gsub(/ (-d|--daemon)(?= |\z)/, "")
        @typed = [:app, *options[:user_supplied_options] || options.keys]
        @flags = Config::Layer.new
        @defaults = Config::Layer.new
      end

      def settings
        set_address
        @options.each do |key, value|
          name = ALIASES.fetch(key, key.to_sym)
          layer_for(key).set(name, value, source: SOURCE) if Config::OPTIONS[name]
        end
        files = @options[:config_files]
        Config.load(files: files && (Array(files) - ["-"]), flags: @flags, defaults: @defaults)
      end

      def log = @options[:Silent] ? Log.new(out: StringIO.new) : Log.new

      # The arguments for a restart. Rails names a command that includes them, and rackup has used them up.
      def argv
        return [] if @options.key?(:restart_cmd)

        File.basename($PROGRAM_NAME) == "rackup" ? rackup_arguments : ARGV
      end

      private

      def rackup_arguments
        own = @options.except(:app, :environment).select { |key, _| ALIASES.key?(key) || Config::OPTIONS[key] }
        ["--server=oncilla", *rackup_flags, *own.map { |key, value| "--option=#{key}=#{value}" }, *@options[:config]]
      end

      def rackup_flags
        RACKUP_FLAGS.flat_map do |key, flag|
          given = @options[key] or next []
          given == true ? [flag] : [given].flatten.map { |value| "#{flag}=#{value}" }
        end
      end

      def set_address
        host, port = @options.values_at(:Host, :Port)
        return unless host || port

        layer = layer_for(:Host, :Port)
        case host.to_s
        when %r{\A(/|\.\.?/|@)} then layer.set(:bind, "unix://#{host}", source: SOURCE)
        when %r{://} then layer.set(:bind, host, source: SOURCE)
        else
          layer.set(:port, port || 9292, host, source: SOURCE)
          # A file's bare `port 3000` must not open a development server to the network.
          @defaults.extras[:default_host] = host if host
        end
      end

      # `rackup -O port=3000` is typed for certain, while rackup passes a Port of its own in any case.
      def layer_for(*keys)
        return @defaults if keys.include?(:Port) && (@options.key?(:bind) || @options.key?(:port))

        @typed.intersect?(keys) ? @flags : @defaults
      end
    end
  end
end
