# frozen_string_literal: true

require_relative "../version"

module Oncilla
  # What `ps` shows for each process.
  # @api private
  class ProcessTitle
    def initialize(settings)
      tag = settings.tag || File.basename(Dir.pwd)
      @suffix = tag.empty? ? "" : " [#{tag.scrub.gsub(/[[:cntrl:]]/, " ")}]"
    end

    # A server on another thread is a guest in its process.
    def server(urls)
      Process.setproctitle("oncilla #{VERSION} (#{urls.join(",")})#{@suffix}") if Thread.current == Thread.main
    end

    # Metrics gems read the worker's number from $0, and only in Puma's form.
    def worker(index)
      title = "cluster worker #{index}: #{Process.ppid}#{@suffix}"
      $PROGRAM_NAME = "puma: #{title}"
      Process.setproctitle("oncilla: #{title}")
    end
  end
end
