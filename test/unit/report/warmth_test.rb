# frozen_string_literal: true

require "test_helper"
require "oncilla/report"
require "oncilla/report/advice"
require "support/log_helpers"

# The advice on heaps, YJIT and `warm_up`.
class WarmthTest < Minitest::Test
  include LogHelpers

  def test_heaps_are_sized_by_where_they_settled
    lines = [40, 331, 332, 333, 900].map { |size| log_line(heap_slots: [size * 1000, 61_000, 900, 0, 0], yjit: true) }

    assert_equal({ "RUBY_GC_HEAP_0_INIT_SLOTS" => "340000", "RUBY_GC_HEAP_1_INIT_SLOTS" => "70000" },
                 warmth(lines).fetch(:env))
  end

  def test_heaps_stay_where_collections_cost_little
    assert_empty warmth([log_line(heap_slots: [331_000], gc_ms: 0.1)]).fetch(:env)
  end

  def test_yjit_goes_by_the_newest_request
    off = log_line(yjit: false)

    assert_equal({ "RUBY_YJIT_ENABLE" => "1" }, warmth([off]).fetch(:env))
    assert_empty warmth([log_line(yjit: true, time: "2025-03-02T12:00:00.000Z"), off]).fetch(:env)
  end

  def test_paths_are_the_most_visited_of_the_costliest_routes
    lines = [*visits("/", "home", 9), *visits("/notes/1", "show", 3, cpu_ms: 99), *visits("/notes/2", "show", 4),
             *visits("/unsubscribe/token", "leave", 2), *visits("/search", "search", 5, query: "q=secret"),
             *visits("/orders", "create", 5, method: "POST"), *visits("/admin", "admin", 5, status: 302)]

    assert_equal %w[/notes/2 /], warmth(lines).fetch(:warm_up)
  end

  def test_a_clients_path_stays_text_in_the_line_to_paste
    path = '/a"+exit+"\\$b'
    line = advice(visits(path, "odd", 3)).to_s[/^  (warm_up .*)/, 1]

    assert_equal path, Class.new { def warm_up(given) = given }.new.instance_eval(line)
  end

  def test_fields_of_the_wrong_type_are_passed_over
    assert_equal [{}, []], warmth([log_line(heap_slots: ["many"], yjit: "no", path: 7)]).values_at(:env, :warm_up)
  end

  private

  def visits(path, route, count, **more) = Array.new(count) { log_line(path:, route:, bytes: 1, **more) }

  def advice(lines) = Oncilla::Report::Advice.for_log(Oncilla::Report::Reader.new([log_of(lines)]))

  def warmth(lines) = advice(lines).to_h.fetch(:warmth)
end
