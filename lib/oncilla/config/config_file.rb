# frozen_string_literal: true

require_relative "../base/errors"
require_relative "../base/files"
require_relative "dsl"
require_relative "puma/libraries"

module Oncilla
  module Config
    # Runs one config file, and ties whatever goes wrong to a line of it.
    # @api private
    class ConfigFile
      # Pages and word processors put these for spaces and quotes. Ruby reads each as a letter.
      LOOKALIKE = /[\p{Zs}\u200B\uFEFF\u2018\u2019\u201C\u201D&&[^ ]]/

      attr_reader :path

      # The block gives the settings of all that has been read so far.
      def initialize(path, &so_far)
        @so_far = so_far
        @path = path.dup.freeze
        @absolute_path = File.expand_path(path)
        @deferred = { single: [], cluster: [] }
      end

      # Whether the name marks it as written for Puma.
      def puma? = @absolute_path.b.match?(%r{/(puma|config/puma/[^/]+)\.rb\z})

      def load_into(layer, plugins)
        PumaLibraries.offer
        run_in(DSL.new(self, layer, plugins))
      end

      # For a plugin that a flag or a variable names. That name is then the path.
      def load_plugin(name, layer, plugins)
        explaining_errors { plugins.add(name, DSL.new(self, layer, plugins), source: path) }
      end

      # Runs another file as a part of this one.
      def include(other, dsl) = ConfigFile.new(other.to_s, &@so_far).run_in(dsl)

      def settings_so_far = @so_far.call

      # Keeps a block for one mode, :single or :cluster, which is known only when every file has been read.
      def defer(mode, block)
        raise ConfigError, "#{position}: `#{mode}` needs a block. Write `#{mode} do ... end`." unless block

        @deferred.fetch(mode) << block
        nil
      end

      def run_deferred(mode) = explaining_errors { @deferred.fetch(mode).each(&:call) }

      # The line of this file that is running, as "path:line".
      def position(frames = caller_locations)
        [path, frames&.find { |frame| frame.path == @absolute_path }&.lineno].compact.join(":")
      end

      protected

      def run_in(dsl)
        explaining_errors do
          dsl.instance_exec(&TOP_LEVEL_SCOPE).eval(source, @absolute_path, 1)
        rescue LocalJumpError => e
          raise unless e.reason == :return # It ends the file, as in Puma.
        end
      rescue ConfigError => e
        raise e.exception([e.message, *lookalike_hint(e.message)].join("\n")), cause: e.cause
      end

      private

      # For the line at which the message begins, since on a screen that line looks right.
      def lookalike_hint(message)
        return unless message.b.start_with?("#{path.b}:")

        number = message.b.delete_prefix("#{path.b}:").to_i
        character = source.scrub.lines[number - 1]&.slice(LOOKALIKE) if number.positive?
        return unless character

        format("Line %<number>d has U+%<code>04X, which Ruby does not read as a space or a quote. Type the line anew.",
               number:, code: character.ord)
      end

      def explaining_errors
        yield
      rescue ConfigError
        raise
      rescue SyntaxError => e
        raise ConfigError, e.message.b.gsub(@absolute_path.b) { path.b }.force_encoding(Encoding::UTF_8).scrub
      rescue ScriptError, StandardError, SystemStackError => e
        raise ConfigError, "#{position(e.backtrace_locations)}: #{describe(e)}"
      end

      # A file that names Rails or Concurrent works under `rails server`, which has loaded them by then.
      def describe(error)
        constant = error.message.b[/\Auninitialized constant (?:#<Class:.*>|\S+::DSL)::(\w+)/, 1]
        return "#{error.message} (#{error.class})" unless constant

        "uninitialized constant #{constant}. This file runs before the application loads, so `require` it here."
      end

      def source
        Files.read_text(@absolute_path)
      rescue SystemCallError, EncodingError => e
        raise ConfigError, "cannot read the config file #{path}: #{SystemError.reason(e)}. Check the path and the file."
      end
    end
  end
end

# Written outside any module, so that a config file sees none of our constants or locals: its `Rack` is ::Rack.
Oncilla::Config::ConfigFile::TOP_LEVEL_SCOPE = proc { instance_eval("binding", __FILE__, __LINE__) }
