# frozen_string_literal: true

require_relative "../../fixtures/fixture_app"
require_relative "../schedule/computation"

# Requests that hold a thread in each way that the limits on work tell apart.
class OverloadApp < FixtureApp
  def up
    note "checked" if params["tag"]
    wait_at_gate
    params["broken"] ? [500, {}, []] : text("up")
  end

  alias healthz up

  def pid = text(Process.pid.to_s)

  def status = [number("code"), {}, []]

  def queue_time = text(env.fetch("oncilla.queue_time").inspect)

  def held
    note "ran"
    wait_at_gate
    [200, {}, Rack::BodyProxy.new(["done"]) { note "body closed" }]
  rescue Exception => e # rubocop:disable Lint/RescueException
    note "raised #{e.class}"
    raise
  end

  def held_before_stream
    wait_at_gate
    [200, {}, Rack::BodyProxy.new(streamed { note "body ran" }) { note "body closed" }]
  end

  def nap
    sleep number("ms") / 1000.0
    hello
  end

  def compute
    note "computing"
    Computation.new.run(params["ms"] && (number("ms") / 1000.0))
    hello
  end

  # Modular exponentiation is one call into C, which keeps the GVL. These numbers take minutes.
  def seize
    note "seizing"
    text(3.pow((1 << 1_000_000) - 1, (1 << 200_000) - 1).to_s)
  end

  # Moves its deadline before the gate, and tries again after it.
  def moved
    move = -> { note "moved: #{env.fetch("oncilla.time_out_after").call(params["to"] && Float(params["to"]))}" }
    move.call
    wait_at_gate
    move.call
    hello
  end

  def stream = [200, {}, two_pieces]

  def ticks
    [200, { "content-type" => "text/event-stream" }, streamed { |out| loop { (out << "tick") && sleep(0.02) } }]
  end

  def hijack
    socket = env["rack.hijack"].call
    wait_at_gate
    socket.write("mine")
    socket.close
    [-1, {}, []]
  end
end

APP = OverloadApp
