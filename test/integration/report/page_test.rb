# frozen_string_literal: true

require "test_helper"
require "oncilla/report"
require "oncilla/report/page"
require "support/browser_helpers"
require "support/log_helpers"

# The report's page in headless Chromium.
class ReportPageTest < Minitest::Test
  include BrowserHelpers
  include LogHelpers

  MARKUP = ["/</script><script>window.broken=1</script>", "/<!--<script>", "/\"'><img src=x onerror=window.broken=1>",
            "/&lt;é<%=1%>\\0"].freeze

  def test_keeps_routes_as_text
    visit(MARKUP.map { |route| log_line(route:) })

    assert_equal MARKUP.sort, texts("#routes > .scroll tbody th").sort
    assert_equal [MARKUP.sort] * 2, [texts("summary").sort, chart("routes", "labels").sort]
    assert_equal [false, 0], @browser.evaluate("['broken' in window, document.images.length]")
  end

  def test_draws_the_figures_with_no_network
    visit(log_line, log_line(threads: 5, stall_ms: 90))

    assert_equal ["file"], @browser.network.traffic.map { |exchange| exchange.request.url[/\w+/] }.uniq - ["data"]
    assert_equal %w[Run Idle Stall], chart("bands", "datasets.map((set) => set.label)")
    assert_equal [1, 1.29, 1.429], chart("amdahl", "datasets[0].data").first(3)
    assert_equal [[3, 5], [4, 90]], [chart("stall", "labels"), chart("stall", "datasets[0].data")]
    assert_equal "right", @browser.evaluate("getComputedStyle(document.querySelector('td')).textAlign")
  end

  def test_draws_only_what_ruby_3_1_measures
    visit(log_line(**ON_RUBY_3_1))

    assert_equal [["CPU", [10]], ["I/O or stall", [14]]],
                 chart("routes", "datasets.map((set) => [set.label, set.data])")
    assert_empty texts("#threads canvas")
    assert_match(/Ruby 3.1/, texts(".note").first)
  end

  private

  def visit(*lines)
    page = Oncilla::Report::Page.new(Oncilla::Report.analyze(log_of(lines)), top: 10)
    @browser.go_to("file://#{log_file("report.html", page.to_s)}")
  end

  def chart(name, property) = @browser.evaluate("Chart.getChart('#{name}-chart').data.#{property}")
end
