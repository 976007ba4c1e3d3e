# frozen_string_literal: true

require "test_helper"
require "oncilla/bench/page"
require "support/bench_results"
require "support/browser_helpers"
require "tempfile"

# A benchmark's page in a browser.
class BenchPageTest < Minitest::Test
  include BenchResults
  include BrowserHelpers

  MARKUP = "</script><img src=x onerror=window.broken=1>"

  def test_plots_each_setup_against_concurrency_and_keeps_names_as_text
    visit(results_of({ "a" => [cell(10, 30, concurrency: 1), cell(50, 50, p95_ms: 7)], MARKUP => cell(5, 5) }))

    assert_equal [[1, 10], [[20, 50], [nil, 5]]], [chart("rate", "labels"), series("rate")]
    assert_equal [[200, 7], [100, 100]], [series("latency").first, series("memory").first]
    assert_equal [["a", MARKUP], ["# config/x.rb\nworkers a"]], [texts(".legend li"), texts("#config")]
    assert_equal [false, 0], @browser.evaluate("['broken' in window, document.images.length]")
  end

  private

  def visit(results)
    Tempfile.create(%w[bench .html]) do |file|
      File.write(file, Oncilla::Bench::Page.new(results).to_s)
      @browser.go_to("file://#{file.path}")
    end
  end

  def series(name) = chart(name, "datasets.map((set) => set.data)")

  def chart(name, property)
    JSON.parse(@browser.evaluate("JSON.stringify(Chart.getChart('#{name}-0').data.#{property})"))
  end
end
