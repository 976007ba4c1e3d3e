# frozen_string_literal: true

# For tests that watch real threads being scheduled. Each test has a server to itself, since the order depends on what
# earlier requests have cost.
module ScheduleHelpers
  STEPS_ASIDE = RUBY_VERSION >= "3.3"

  # Longer than any test waits, so that a rule with this setting cannot be what lets the test pass.
  NEVER = "10m"

  # GVL time runs on while the system runs other processes. With no turns, a quick request that passed for long on a
  # busy machine would stay aside for good. Of two that are long, the older then runs for 15 times that threshold.
  NO_TURNS = { step_aside_limit: NEVER, overtake_limit: NEVER, long_request_after: "250ms" }.freeze

  JSON_LOG = { access_log: "stdout", access_log_format: :json }.freeze

  private

  def server = @server || serve

  def fixture = "../integration/schedule/hazard_app.rb"

  def settings = { threads: 8 }

  def needs_gvl_events = ServerTest::GVL_EVENTS || skip("Ruby #{RUBY_VERSION} has no GVL events")

  def needs_step_aside = STEPS_ASIDE || skip("Ruby #{RUBY_VERSION} cannot ask a thread to step aside")

  # Sends a request on a connection of its own, and returns that.
  def submit(path, name, **params) = connect.send_request("GET", route(path, name:, **params))

  # The same, once the app has begun on it.
  def start(path, name, **params) = submit(path, name, **params).tap { await_note("#{name} starts") }

  # The server sends 100 Continue from the thread that queues requests, in the order in which it reads them.
  def enqueue(path, name, **params)
    submit(path, name, **params).tap do
      receipt = connect.send_request("POST", "/", headers: { "Expect" => "100-continue", "Content-Length" => 1 })

      assert_equal 100, receipt.read_response.status
    end
  end

  def answer(client) = client.read_response.tap { assert_equal 200, _1.status, -> { server.report } }

  def result(client) = answer(client).json

  # The result of a request that leaves no notes.
  def ask(path, **params)
    client = connect
    result(client.send_request("GET", route(path, tag: nil, **params)))
  ensure
    client&.close
  end

  def finish(name) = ask("/stop", target: name)

  # Waits until a computation is parked, on a Ruby that parks any.
  def await_aside(name) = STEPS_ASIDE && server.await("#{name} to step aside") { ask("/look", target: name)["aside"] }

  def assert_order(*events)
    events.each { |event| await_note(event) }

    assert_equal events, notes & events
  end

  def most_at_once
    running = 0
    notes.map { |note| running += note.end_with?("starts") ? 1 : -1 }.max
  end

  # The line of the JSON access log for a path.
  def logged(path) = JSON.parse(server.await_log(/^\{"oncilla".*"path":"#{path}".*\}$/)[0])

  # Keeps requests of 2 ms waiting for the GVL while the block runs.
  def amid_quick_requests(clients: 4)
    done = false
    threads = Array.new(clients) { connect }.map do |client|
      Thread.new { answer(client.send_request("GET", "/compute?ms=2")) until done }
    end
    yield
  ensure
    done = true
    threads&.each(&:join)
  end

  # While a long request held a lock, the others worked no more than so many times as much as it did. The factor of two
  # is for a machine that is too busy to end each wait on time.
  def assert_delayed_at_most(times, steps)
    assert_operator steps["others"], :<=, 2 * times * steps["own"], "The holder's share was too small: #{steps}"
  end

  # A long request gets 10 ms for each 40 ms aside.
  def assert_lock_is_released_in_time(lock)
    holder = start("/hold", "holder", lock:, ms: 200, contested: true)
    waiter = submit("/need", "waiter", lock:)

    assert_delayed_at_most(4, amid_quick_requests { result(holder) })
    assert_equal "hello", answer(waiter).body
    assert_order "waiter asks", "holder ends", "waiter starts"
  end
end
