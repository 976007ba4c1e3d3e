# frozen_string_literal: true

require "test_helper"
require "oncilla/top/view"

class TopViewTest < Minitest::Test
  HEIGHT = 8

  def setup = @view = Oncilla::Top::View.new(snapshot(1..30))

  def test_the_pick_stays_on_screen_and_within_the_list
    press(*["j"] * 40)

    assert_match(%r{/30\z}, picked)
    press(*["k"] * 40)

    assert_match(%r{/1\z}, picked)
  end

  def test_the_pick_follows_its_request_as_others_end
    press("j", "j", "j")
    @view.update(snapshot(3..5))

    assert_match(%r{/3\z}, picked)
  end

  def test_enter_opens_the_oldest_request_and_wraps_long_frames
    press("\r")
    @view.update(snapshot(1..1, backtrace: ["#{"x" * 60}:in 'slow'"]))

    assert_equal ["7-1 has run for 1m01s: GET /1", "    #{"x" * 36}", "#{"x" * 24}:in 'slow'"], @view.frame(8, 40).first
  end

  def test_keys_do_nothing_without_requests
    @view.update(snapshot([]))
    press("j", "\r", " ")

    assert_nil @view.opened
    assert_equal "No requests are running.", @view.frame(HEIGHT, 80).first.last
  end

  def test_durations_never_round_up_into_the_next_unit
    shown = [0.9999, 59.99, 3599.9, 86_399, 90_000].map { Oncilla::Format.duration(_1) }

    assert_equal %w[999ms 59.9s 59m59s 23h59m 1d01h], shown
  end

  private

  def snapshot(serials, **more)
    requests = serials.map { { id: "7-#{_1}", worker: 0, age_seconds: 61, method: "GET", path: "/#{_1}", **more } }
    { pid: 7, version: "1", tag: "", uptime_seconds: 1, workers: [], routes: [], requests: }
  end

  def press(*keys) = keys.each { |key| @view.press(key, HEIGHT) }

  def picked = @view.frame(HEIGHT, 80).then { |lines, marked| lines.fetch(marked) }
end
