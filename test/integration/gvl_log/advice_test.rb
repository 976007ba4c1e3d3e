# frozen_string_literal: true

require "test_helper"
require "open3"
require_relative "gvl_log_helpers"

# `oncilla advise` on the logs of real servers.
class GvlAdviceTest < ServerTest
  include GvlLogHelpers

  parallelize_me!

  def test_requests_that_sleep_behind_deflater_are_held_up_by_the_ceiling
    serve(prelude: "use Rack::Deflater")
    clients = Array.new(12) { connect.send_request("GET", "/nap?ms=100", headers: { "Accept-Encoding" => "gzip" }) }

    assert_equal [200], statuses(clients).uniq
    assert_equal [true], final_records.map { _1["stream"] }.uniq
    assert_verdict "ceiling_binds", advise(folder)
  end

  def test_requests_that_compute_are_held_up_by_the_gvl_as_the_access_log_shows_too
    serve(threads: 32, step_aside: false, access_log: "stdout", access_log_format: :json)
    statuses(Array.new(12) { submit("/compute", ms: 15) })
    stop

    assert_verdict "gvl_binds", advise(folder)
    assert_equal advise(folder).except("notes"), advise("-", input: server.stdout).except("notes")
  end

  def test_a_plain_pool_that_computes_needs_fewer_threads
    serve(threads: 4, gvl_admission: false)
    statuses(Array.new(4) { submit("/compute", ms: 250) })
    stop

    assert_verdict "fewer_threads", advise(folder, "--stall-goal", "5")
  end

  private

  def advise(*words, input: "")
    out, err, status = Open3.capture3(*ServerProcess::ONCILLA, "advise", "--json", *words, stdin_data: input)

    assert_predicate status, :success?, err
    JSON.parse(out)
  end

  def assert_verdict(name, advice)
    assert_equal [GVL_EVENTS ? name : "unmeasured", true], advice.values_at("verdict", "too_few_requests"), advice
  end
end
