# frozen_string_literal: true

module Oncilla
  module CLI
    # The commands beside serving. Each is loaded only when it is asked for, so a server carries none of them.
    #
    # `oncilla report` is ReportCommand in report_command.rb, and so on.
    # @api private
    module Subcommands
      SUMMARIES = {
        "check" => "Show the settings, their sources and the differences from Puma",
        "report" => "Show where requests' time went, from a GVL log or JSON access log",
        "advise" => "Advise a thread count, from an I/O percentage or a log",
        "top" => "Watch a running server",
        "bench" => "Compare servers and settings on your app"
      }.freeze

      # The class of the command with this name, if there is one.
      def self.load(name)
        return unless name && SUMMARIES.key?(name)

        # Logs have millions of lines. Before Ruby 3.3, YJIT cannot be turned on this late.
        RubyVM::YJIT.enable if defined?(RubyVM::YJIT.enable)
        require_relative "#{name}_command"
        CLI.const_get("#{name.capitalize}Command")
      end

      def self.help = SUMMARIES.map { |name, summary| "  #{name.ljust(40)} #{summary}" }.join("\n")
    end
  end
end
