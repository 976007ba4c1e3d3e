# frozen_string_literal: true

module Oncilla
  module Worker
    # Has a worker's listeners take up certificates that have been renewed on disk.
    # @api private
    class CertificateWatch
      def initialize(listeners, settings:, log:)
        @contexts = listeners.select { _1.respond_to?(:tls_context) }.filter_map(&:tls_context).uniq.select(&:files?)
        @interval = settings.certificate_check_interval
        @log = log
      end

      # Looks once before it returns, since a new worker has the certificates that its master read at boot.
      # Returns the thread that goes on looking, if any.
      def start
        interval = @interval
        return if !interval || @contexts.empty?

        check
        Thread.new { loop { sleep(interval) && check } }.tap { |thread| thread.name = "oncilla certificates" }
      end

      private

      def check = @contexts.each { |context| context.renew(@log) }
    end
  end
end
