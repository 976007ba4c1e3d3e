# frozen_string_literal: true

require_relative "../base/service"
require_relative "../version"

module Oncilla
  # What `ps` shows for each process.
  # @api private
  class ProcessTitle
    include Service

    def initialize(settings, listeners)
      @listeners = listeners
      @master_pid = Process.pid
      tag = settings.tag || File.basename(Dir.pwd)
      @suffix = tag.empty? ? "" : " [#{tag.scrub.gsub(/[[:cntrl:]]/, " ")}]"
    end

    # A server on another thread does not own its process.
    def start
      urls = @listeners.urls.join(",")
      Process.setproctitle("oncilla #{VERSION} (#{urls})#{@suffix}") if Thread.current == Thread.main
    end

    # Metrics gems read the worker's number from $0, and only in Puma's form.
    def worker(index)
      title = "cluster worker #{index}: #{@master_pid}#{@suffix}"
      $PROGRAM_NAME = "puma: #{title}"
      Process.setproctitle("oncilla: #{title}")
    end

    def template = Process.setproctitle("oncilla: template: #{@master_pid}#{@suffix}")
  end
end
