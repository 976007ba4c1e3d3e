# frozen_string_literal: true

require "test_helper"

# Nothing of a request is in a thread or a process that starts during it, unless the request started that itself.
class IsolationTest < ServerTest
  parallelize_me!

  # Each request reports what its thread started with, and then leaves a mark in all that a thread passes on.
  PRELUDE = <<~RUBY
    Thread.prepend(Module.new do
      def initialize(...) = super.tap { thread_variable_set(:context, Thread.current.thread_variable_get(:context)) }
    end)

    Object.define_method(:inherited_state) do
      deliverable = begin
        Thread.current.raise("interrupt")
        false
      rescue RuntimeError
        true
      end
      [(Fiber[:user] if Fiber.respond_to?(:[])), Thread.current.thread_variable_get(:context), Thread.current.priority,
       Thread.current.group == ThreadGroup::Default, deliverable]
    end

    use(Class.new do
      def initialize(app) = @app = app

      def call(env)
        return @app.call(env) unless env["PATH_INFO"] == "/gate"

        state = inherited_state
        Fiber[:user] = "ann" if Fiber.respond_to?(:[]=)
        Thread.current.thread_variable_set(:context, "ann")
        Thread.current.priority = 2
        ThreadGroup.new.add(Thread.current)
        Thread.handle_interrupt(Object => :never) { env["puma.mark_as_io_bound"].call }
        @app.call(env)
        [200, {}, [state.inspect]]
      end
    end)
  RUBY

  def test_a_thread_that_a_request_causes_starts_clean
    serve(prelude: PRELUDE, threads: "0, 1", max_io_threads: 4)
    clients = (1..5).map { |count| connect.send_request("GET", route("/gate", gated: true)).tap { gate.await(count) } }
    clients.each { gate.open }

    assert_equal(["[nil, nil, 0, true, true]"] * 5, clients.map { |client| client.read_response.body })
  end

  def test_a_forked_child_keeps_no_other_clients_upload_open
    serve(spool_dir: "spool", spool_threshold: 16)
    connect.write(RawClient.request("POST", "/echo", headers: { "Content-Length" => 99 }) + ("a" * 50))
    server.await("the spool file") { probe.descriptors.any?(%r{/spool/}) }
    connect.get(route("/fork_and_leave", gated: true))
    gate.await

    assert_equal([[]], children.map { |pid| ProcessProbe.new(pid).descriptors.grep(%r{/spool/}) })
  end

  private

  def fixture = "http_app"
end
