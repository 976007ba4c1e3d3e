# frozen_string_literal: true

require_relative "client"

module Oncilla
  module Top
    # Picks the server that the user means.
    # @api private
    class Finder
      def initialize(client)
        @client = client
      end

      # Gives the server's pid. The user may have named one of its workers.
      def find(pid = nil)
        @client.retrying { servers(pid).any? || !restarting?(pid) }
        found = servers(pid)
        return found.fetch(0).pid if found.one?

        raise Error, found.empty? ? absence(pid) : "#{found.size} servers are running. Name one:\n#{list(found)}"
      end

      private

      def servers(pid)
        server_ids = @client.entries.select { |entry| entry.pid == pid }.map(&:server_id)
        @client.servers.select { |entry| pid.nil? || server_ids.include?(entry.server_id) }.uniq(&:pid)
      end

      def restarting?(pid)
        @client.entries.any? { |entry| [nil, entry.pid].include?(pid) && Control::SocketDirectory.alive?(entry.pid) }
      end

      def absence(pid)
        others = servers(nil)
        return "no server has pid #{pid}. Name one of these:\n#{list(others)}" if others.any?

        "no server is running with its socket in #{@client.path}. Run this as the server's user, and if the " \
          "server has another `top_dir` or TMPDIR, give that `top_dir` with --dir."
      end

      def list(entries) = entries.map { |entry| "oncilla top #{entry.pid}  # #{describe(entry)}" }.join("\n")

      def describe(entry)
        answer = @client.ask(entry) or return "does not answer"

        "#{Client.text(answer.dig("server", 0, :tag))}, up #{Format.duration(answer.dig("end", 0, :uptime) / 1e6)}"
      end
    end
  end
end
