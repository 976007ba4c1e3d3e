# frozen_string_literal: true

module Oncilla
  module Config
    # The methods of Puma's DSL that have no row in the table of options.
    # @api private
    module PumaMethods
      # These tune parts that Oncilla does not have, so ignoring them is safe.
      IGNORED = {
        io_selector_backend: "Oncilla does not use nio4r",
        wait_for_less_busy_worker: "Oncilla does not delay accepting connections",
        max_fast_inline: "a kept-alive connection never holds a thread",
        queue_requests: "requests are always read in full before a thread takes them",
        drain_on_shutdown: "a stop always serves the connections that are waiting",
        extra_runtime_dependencies: "the master keeps the whole bundle",
        hook_error_handler: "a hook's error is logged, and the server goes on",
        continue_callback: "Ruby sees a request only with its body. `http_content_length_limit` refuses one before",
        shutdown_body_timeout: "`worker_shutdown_timeout` bounds all of a stop",
        date_header: "every response carries a date",
        nil_rack_input_on_empty_body: "`rack.input` is always a stream",
        http_parser: "the core parses requests without Ruby",
        load: "as in Puma, it reads nothing from within a config file. `_load_from` does"
      }.freeze

      def self.warning(name) = "`#{name}` is ignored: #{IGNORED.fetch(name)}."
    end
  end
end
