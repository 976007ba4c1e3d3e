# frozen_string_literal: true

require "test_helper"
require_relative "edge_helpers"

class EdgeAccessLogTest < ServerTest
  include EdgeHelpers

  parallelize_me!

  TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
  HEADERS = { "traceparent" => "00-#{TRACE}-00f067aa0ba902b7-01", "X-Request-Id" => %(the "proxy's"),
              "X-Forwarded-For" => "198.51.100.7, 192.0.2.1:4711, 10.0.0.1" }.freeze

  def test_json_carries_the_ids_and_the_client_behind_a_trusted_proxy
    serve("access_log 'stdout', format: :json, fields: %i[client request_id trace_id]",
          trusted_proxies: "127.0.0.1, 10.0.0.0/8")
    get(target("/empty", { "x-request-id" => "the-apps" }), HEADERS)
    server.await_log("the-apps")
    connect(source: "127.0.0.2").get("/", headers: HEADERS.merge("traceparent" => "00-nonsense"))
    stop
    records = server.stdout.lines.grep(/\A\{/).map { JSON.parse(_1) }

    assert_equal([["127.0.0.1", "192.0.2.1", "the-apps", TRACE],
                  ["127.0.0.2", "127.0.0.2", "the%20%22proxy's%22", nil]],
                 records.map { _1.values_at("address", "client", "request_id", "trace_id") })
  end

  def test_the_common_format_hides_secrets_and_leaves_out_health_checks_that_pass
    serve("access_log 'stdout', fields: :trace_id, health_checks: false\nhealth_check '/up', '/empty'")
    ["/up", "/empty?status=500", "/?page=2&user%5BPassword%5D=a;b&api_key=c&keyword=d&e=f;token=g"].each do |path|
      get(path, HEADERS)
    end
    stop

    assert_equal ["/?page=2&user%5BPassword%5D=[FILTERED]&api_key=[FILTERED]&keyword=d&e=f;token=[FILTERED]",
                  "/empty?status=500"], server.stdout.scan(/"GET (\S+) .* trace_id=#{TRACE}$/o).flatten.sort
  end

  def test_the_filter_can_be_replaced
    serve("access_log 'stdout', filter: 'E-Mail'")
    get("/?e_mail=a&token=b")

    server.await_log("/?e_mail=[FILTERED]&token=b")
  end
end
