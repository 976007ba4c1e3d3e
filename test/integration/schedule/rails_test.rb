# frozen_string_literal: true

require "test_helper"
require "support/rails_example"
require_relative "postgresql"
require_relative "schedule_helpers"

# The Rails example on PostgreSQL, with as many threads as connections.
class ScheduleRailsTest < ServerTest
  include ScheduleHelpers

  CEILING = 5

  # Every insert takes as long as the `latency` table says.
  LATENCY = <<~SQL
    CREATE TABLE latency AS SELECT 0.005::float AS seconds;
    CREATE FUNCTION delay() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN PERFORM pg_sleep(seconds) FROM latency; RETURN NEW; END';
    CREATE TRIGGER delay BEFORE INSERT ON receipts FOR EACH ROW EXECUTE FUNCTION delay();
  SQL

  def self.database
    @database ||= PostgreSQL.new.tap do |database|
      Minitest.after_run { database.stop }
      env = RailsExample.oncilla(env: { "DATABASE_URL" => database.url })[:env]
      output, status = Open3.capture2e(env, *RailsExample::RAILS, "db:prepare", chdir: RailsExample::ROOT)
      status.success? or raise "Could not prepare the Rails example:\n#{output}"
      database.execute(LATENCY)
    end
  end

  def test_a_row_lock_is_released_in_time = assert_lock_is_released_in_time("row")

  def test_the_load_interlock_is_released_in_time = assert_lock_is_released_in_time("interlock")

  # Puma has no pool timeouts at this ceiling. One request too many would wait longer than the pool allows.
  def test_queries_that_become_ten_times_slower_cause_no_pool_timeouts
    statuses = post_receipts("before")
    database.execute("UPDATE latency SET seconds = seconds * 10")
    statuses += post_receipts("after")

    assert_equal({ 201 => 120 }, statuses.tally, -> { server.report })
    assert_equal({ "before" => 60, "after" => 60 }, ask("/receipts"))
  end

  def test_a_live_stream_holds_a_thread_but_not_the_gate
    stream = connect.send_request("GET", "/ticks?count=100000&ms=50")
    stream.read_until('"tick":1')

    assert_equal 3, ask("/notes.json").size
    assert_operator ask("/report", limit: 20_000)["steps"], :>, 200
  end

  def test_a_live_action_steps_aside_and_its_time_is_its_requests
    needs_step_aside
    stream = connect.send_request("GET", "/live_work")
    await_aside("live")
    finish("live")
    answer(stream)

    assert_operator logged("/live_work")["run_ms"], :>=, 200
    assert_equal "live_work#show", logged("/live_work")["route"]
  end

  private

  def database = self.class.database

  def fixture = "../integration/schedule/rails_app.rb"

  def settings = { threads: CEILING, forced_admission_after: (NEVER if STEPS_ASIDE), **JSON_LOG }

  def server
    @server ||= begin
      env = { "DATABASE_URL" => database.url(checkout_timeout: 0.02), "RAILS_MAX_THREADS" => CEILING.to_s }
      shared_server(**server_options(**RailsExample.oncilla(env:).except(:chdir)))
    end
  end

  # Four times as many clients as threads, beside a long request.
  def post_receipts(token)
    report = connect.send_request("GET", "/report?limit=20000")
    posters = Array.new(4 * CEILING) { connect }.map do |client|
      Thread.new { Array.new(3) { client.post("/receipts?token=#{token}", "").status } }
    end
    posters.flat_map(&:value).tap { answer(report) }
  end
end
