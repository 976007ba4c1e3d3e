# frozen_string_literal: true

require_relative "options"
require_relative "scheduling"

module Oncilla
  module Config
    # Says where a server with these settings behaves otherwise than Puma 8 would.
    # @api private
    class Differences
      # What Puma does where nothing is set.
      DEFAULTS = {
        max_threads: "5", persistent_timeout: "65s", max_keep_alive: "999", connection_age_limit: "no limit",
        supported_http_methods: "HEAD, GET, POST, PUT, DELETE, OPTIONS, TRACE, PATCH and, from 8.1, QUERY",
        http_content_length_limit: "no limit", target_limit: "12KiB", head_limit: "112KiB", field_limit: "no limit",
        queue_limit: "no limit", write_timeout: "10s", health_checks: "no spare thread",
        stuck_after: "no such check", overtake_limit: "0s, so the oldest request always starts first",
        stream_limit: "0, so each stream counts against `threads`"
      }.freeze

      # What holds once a setting is given.
      GIVEN = {
        lowlevel_error_handler: "It is not called for a malformed request, which is refused before it reaches Ruby.",
        prune_bundler: "The master keeps its bundle. USR1 executes it anew, and so rereads the config too.",
        force_shutdown_after: "worker_shutdown_timeout ends a stop even if this is longer.",
        remote_address: "The access log shows the connection's address.",
        redirect_stdout: "A restart or HUP never empties the file.",
        state: "The file is private to its owner, unless state_permission says otherwise.",
        before_worker_boot: "During a restart, an old and a new worker may have the same index.",
        log_formatter: "It gets warnings and errors too, and no access log lines."
      }.freeze

      ALWAYS = [
        "A restart first boots the release in a trial, and is given up if that fails.",
        "Listeners have the system's largest backlog and TCP_NODELAY, unless a bind says otherwise."
      ].freeze

      def initialize(settings)
        @settings = settings
      end

      def to_a = [*defaults, *given, scheduling, mode, *ALWAYS].compact

      private

      def defaults
        DEFAULTS.select { |name, _| @settings.default?(name) }.map do |name, in_puma|
          "#{name}: #{OPTIONS.settings.fetch(name).shown_default || "no limit"}. Puma: #{in_puma}."
        end
      end

      def given
        GIVEN.reject { |name, _| @settings.default?(name) || [false, :socket].include?(@settings.public_send(name)) }
             .map { |name, text| "#{name} (#{@settings.source(name)}): #{text}" }
      end

      def scheduling
        return unless Scheduling.new(@settings).admission?

        "A request starts only when the GVL is free, so `threads` is a ceiling. `gvl_admission false` turns that off."
      end

      def mode
        return "A restart starts new workers before the old leave, which takes more memory." if @settings.cluster?

        "A stop waits #{@settings.worker_shutdown_timeout}s for requests (worker_shutdown_timeout). Puma: for ever."
      end
    end
  end
end
