# frozen_string_literal: true

require_relative "../../support/cluster_helpers"

# For tests of templates, on WarmApp.
module WarmHelpers
  include ClusterHelpers

  READY = /Template \(pid (\d+)\) is ready/
  REFUSED = "cannot be the template"
  # A process and what it has inherited: the first to run /touch, and how often that has run.
  Lineage = Struct.new(:pid, :parent, :origin, :touches)

  private

  def fixture = "../integration/warm/warm_app.rb"

  # Before Ruby 3.3, a thread's native one outlasts it by 3 s.
  def settings = super.merge(template_timeout: 8)

  def get(target, address = server.url) = once(address, "GET", target)

  def lineage(...) = Lineage.new(*get("/lineage", ...).body.split.map { Integer(_1) })

  def template(count = 1) = Integer(server.await_log(READY, count:, timeout: 60)[1])

  def workers
    children.select { |pid| ProcessProbe.new(pid).title.to_s.include?("worker") }
  rescue Errno::ENOENT, Errno::ESRCH
    retry # A worker has ended.
  end

  # Waits until all workers have booted after the newest template, and returns them.
  def await_refork(count = 1, size: settings.fetch(:workers))
    template(count)
    server.await("the workers to be replaced", timeout: 60) do
      later = server.log.split(READY).last.scan(/\(pid (\d+)\) booted/).flatten.map(&:to_i)
      workers.then { |pids| pids if pids.size == size && (pids - later).empty? }
    end
  end

  def refork(...)
    server.signal("URG")
    await_refork(...)
  end
end
