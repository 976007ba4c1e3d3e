# frozen_string_literal: true

require_relative "../options"
require_relative "binds"

module Oncilla
  module Config
    # Puma checks few of its arguments. This rewrites those that it lets pass into what the option's type takes.
    # @api private
    class PumaValues
      YEAR = 365 * 86_400
      SWITCHES = %i[allow_underscore_headers early_hints enable_keep_alives fiber_per_request log_requests preload
                    prune_bundler quiet raise_exception_on_sigterm sync_output].freeze
      UNSET_BY_FALSE = %i[custom_logger environment http_content_length_limit pidfile rack_url_scheme restart_command
                          state state_permission].freeze
      # A number beyond these stands for "at once" or "never".
      BOUNDS = { persistent_timeout: 0..YEAR, worker_shutdown_timeout: 0..YEAR, force_shutdown_after: ..YEAR,
                 first_data_timeout: ..YEAR, worker_boot_timeout: ..YEAR, worker_timeout: ..(10_000_000 * 86_400),
                 idle_timeout: ..YEAR, http_content_length_limit: ..(1 << 50), max_keep_alive: 1..(1 << 30) }.freeze
      # What these methods mean without an argument.
      BARE = { force_shutdown_after: :forever, bind_to_activated_sockets: true, shutdown_debug: true,
               rack_url_scheme: nil }.freeze
      # Files give 0 to turn these off, though Puma takes it as no time at all.
      WAITS = %i[first_data_timeout worker_boot_timeout worker_check_interval].freeze

      # The block gets each warning.
      def initialize(&warn)
        @warn = warn
        @binds = PumaBinds.new(&warn)
      end

      def rewrite(name, arguments)
        case [name, *arguments]
        in [:bind | :control_url | :ssl_bind | :activate_control_app, *] then address(name, arguments)
        in [:stdout_redirect, out, err, String | Symbol => append] then [out, err, switch(append)]
        in [:workers | :threads | :min_threads | :max_threads | :max_io_threads, *] then counts(name, arguments)
        in [:shutdown_debug, *on, { on_force:, **nil }] then [shutdown_debug(on.fetch(0, true), on_force)]
        in [_] if BARE.key?(name) then [BARE[name]]
        in [_, value] then [single(name, value)]
        else arguments
        end
      end

      private

      def address(name, arguments)
        case [name, *arguments]
        in [:bind | :control_url, String => url] then [@binds.url(url)]
        in [:ssl_bind, host, port, Hash => options] then [host, @binds.port(port), @binds.tls_options(options)]
        in [:activate_control_app, *] then arguments.map { |argument| @binds.control(argument) }
        else arguments
        end
      end

      def shutdown_debug(value, on_force) = switch(value) && (on_force ? :on_force : true)

      # A file may have computed them from a share of processors. Puma drops the fraction.
      def counts(name, values)
        return [0] if name == :workers && values == [nil]

        values.map { |value| value.is_a?(Float) && value.finite? ? value.floor : value }
      end

      def single(name, value)
        return if UNSET_BY_FALSE.include?(name) && [false, ""].include?(value)
        return switch(value) if SWITCHES.include?(name)

        case [name, value]
        in [:max_keep_alive, Float::INFINITY] then nil
        in [:force_shutdown_after, -1] then :forever
        in [:tag, Numeric | true | false] then value.to_s
        in [:custom_logger, _] then writer(value)
        in [_, Integer | Float] then number(name, value)
        else value
        end
      end

      def number(name, value)
        return value.clamp(BOUNDS.fetch(name, nil..nil)) unless WAITS.include?(name) && value <= 0

        @warn.call("`#{name} #{value}` is ignored, since it leaves no time at all. Give a number of seconds.")
        nil
      end

      def switch(value) = Types::Switch.new.parse_loosely(value, &@warn)

      def writer(value)
        Types::Writer.new.parse(value)
      rescue Types::Invalid => e
        @warn.call("`custom_logger` is ignored: #{e.message}")
        nil
      end
    end
  end
end
