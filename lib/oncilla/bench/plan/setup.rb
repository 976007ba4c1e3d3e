# frozen_string_literal: true

require_relative "../../base/format"
require_relative "../../config/thread_ceiling"
require_relative "../servers"

module Oncilla
  module Bench
    # One server with one choice of workers and threads. Either is nil where the server has no such setting.
    # @api private
    class Setup
      attr_reader :server, :workers, :threads

      # Every setup that an entry under `servers` stands for.
      def self.sweep(entry, workers:, threads:, env:)
        server = Servers.find(entry)
        counts = { workers: server.worker_counts(entry.fetch(:workers, workers)),
                   threads: server.thread_counts(entry.fetch(:threads, threads)) }
        unused, = counts.find { |name, list| entry[name] && list == [nil] }
        raise ConfigError, "servers: #{server.name} has no #{unused} to set. Remove `#{unused}`." if unused

        own = entry.merge(env: env.merge(entry[:env].to_h))
        counts.fetch(:workers).product(counts.fetch(:threads)).map { |pair| new(server, own, *pair) }
      end

      def initialize(server, entry, workers, threads)
        @server = server
        @entry = entry
        @workers = workers
        @threads = threads
      end

      def label
        [@entry.fetch(:label, server.name), counted(workers, "worker"), counted(threads, "thread")].compact.join(", ")
      end

      # The lines that a user would keep.
      def config = [*server.config(self), *@entry[:config]&.lines(chomp: true)]

      def variables
        { "WORKERS" => workers, "THREADS" => threads, "RAILS_MAX_THREADS" => pool }
          .compact.transform_values(&:to_s).merge(@entry.fetch(:env))
      end

      def to_h
        { label:, server: server.name, workers:, threads:, config:, config_file: server.config_file,
          rails_max_threads: variables["RAILS_MAX_THREADS"]&.to_i }
      end

      private

      # Rails sizes its database pool by RAILS_MAX_THREADS, and a smaller pool would be what is measured.
      def pool = threads == "auto" || server.is_a?(Servers::Falcon) ? Config::ThreadCeiling::AUTO : threads

      def counted(count, noun) = count && Format.count(count, noun)
    end
  end
end
