# frozen_string_literal: true

require "test_helper"
require "support/rack_helpers"

# Statuses, headers, and each kind of body.
class RackResponseTest < ServerTest
  include RackHelpers

  def test_several_values_make_several_lines_in_either_form
    assert_equal %w[a=1 b=2], reply(200, { "set-cookie" => %w[a=1 b=2] }, lint: 3).values("set-cookie")
    assert_equal %w[a=1 b=2], reply(200, { "Set-Cookie" => "a=1\nb=2" }, lint: "never").values("set-cookie")
  end

  def test_rack_2_forms_of_status_and_headers_are_accepted
    response = reply("201", [%w[X-A 1], %w[Content-Length 2]], ["hi"], lint: "never")

    assert_equal [201, "1", "2", "hi"], [response.status, response["x-a"], response["content-length"], response.body]
  end

  def test_values_that_are_not_strings_do_not_break_the_response
    response = reply(200, { "content-length" => 2, "x-a" => nil, "x-b" => [1, 2] }, ["hi"], lint: "never")

    assert_answer 200, "hi", response
    assert_equal %w[1 2], response.values("x-b")
  end

  def test_private_and_dangerous_headers_are_not_sent
    headers = { "rack.a" => "1", "Status" => "1", "a b" => "1", "x-a" => "1\0", "x-b" => "1\r\nx-c: 1", "x-d" => "1" }

    assert_equal ["x-d"], reply(200, headers, lint: "never").fields.map(&:first) - %w[date content-length x-b]
  end

  def test_an_array_has_its_length_in_bytes
    response = reply(200, {}, ["é", "", "a"], lint: 3)

    assert_equal ["3", "éa".b], [response["content-length"], response.body]
  end

  def test_each_piece_leaves_at_once
    client = connect.send_request("GET", route("/stream", gated: true))

    assert_equal [true, "first"], [client.read_head.chunked?, client.read_chunk]
    gate.open

    assert_equal ["last", nil], Array.new(2) { client.read_chunk }
  end

  def test_an_event_stream_opens_before_its_first_event
    client = connect.send_request("GET", route("/quiet_events", gated: true))
    head = client.read_head
    gate.open

    assert_equal "data: late\n\n", client.read_body(head)
  end

  def test_an_empty_piece_does_not_end_the_body
    assert_answer 200, "ab", reply(200, {}, ["", "a", "", "b"], streamed: true)
  end

  def test_a_piece_may_be_changed_once_it_is_yielded
    assert_answer 200, "abc", get("/reused_buffer")
  end

  def test_a_body_that_the_app_chunked_is_not_chunked_again
    assert_answer 200, "hi", reply(200, { "transfer-encoding" => "chunked" }, ["2\r\nhi\r\n", "0\r\n\r\n"])
  end

  def test_statuses_without_a_body_send_none
    client = connect
    [204, 304].product([nil, true]) do |status, streamed|
      response = client.get(route("/reply", with: JSON.generate([status, {}, ["unsent"]]), streamed:, lint: "never"))

      assert_equal [status, ["date"]], [response.status, response.fields.map(&:first)]
    end

    assert_answer 200, "hello", client.get("/")
  end

  def test_head_keeps_the_length_from_the_app_and_derives_none
    lengths = [{ "content-length" => "9" }, {}].map do |headers|
      connect.request("HEAD", route("/reply", with: JSON.generate([200, headers, []])))["content-length"]
    end

    assert_equal ["9", nil], lengths
  end

  def test_a_body_that_differs_from_its_length_ends_the_connection
    { "2" => "he", "9" => "hello" }.to_a.product([nil, true]) do |(length, sent), streamed|
      with = JSON.generate([200, { "content-length" => length }, %w[hel lo]])
      client = connect.send_request("GET", route("/reply", with:, streamed:, lint: "never")).tap(&:read_head)

      assert_equal sent, client.read_to_end
    end
  end

  def test_a_file_is_opened_before_its_body_is_closed
    [0, 10, 8 * MIB].each { |size| assert_payload size, get("/temporary_file", size:, lint: 3).body }
  end

  def test_a_path_that_names_no_file_falls_back_to_each
    [nil, "missing", "."].each { |path| assert_answer 200, "each", get("/no_file", path:, lint: "never") }
  end

  def test_rack_files_serves_whole_files_and_ranges
    source = File.binread(File.join(PROJECT_ROOT, "test/fixtures/rack_app.rb"))

    assert_answer 200, source, get("/files")
    assert_answer 206, source[2..9], get("/files", headers: { "Range" => "bytes=2-9" })
  end

  def test_each_wins_over_call
    assert_answer 200, "each", get("/each_or_call")
  end

  def test_a_callable_body_reads_the_request_and_writes_chunks
    client = connect
    response = client.post(route("/callable", lint: 3), "read")

    assert_equal [true, "READwritten"], [response.chunked?, response.body]
    await_note "wrote 7, closed true"

    assert_answer 200, "hello", client.get("/")
  end

  def test_a_stream_outlives_the_call_and_holds_no_thread
    serve threads: 1
    client = connect.send_request("GET", route("/callable_for_later", gated: true, lint: 3))
    head = client.read_head

    assert_serving
    gate.open

    assert_equal "later", client.read_body(head)
    assert_answer 200, "hello", client.get("/")
  end

  def test_a_stream_on_another_thread_learns_that_its_client_left
    connect.send_request("GET", route("/callable_for_later", endless: true, lint: 3)).tap(&:read_head).close

    assert await_note("stopped by Oncilla::ClientDisconnected")
  end

  def test_early_hints_leave_before_the_app_is_done
    client = connect.send_request("GET", route("/hints", gated: true))
    hints = client.read_response
    gate.open

    assert_equal [103, [["link", "</a.css>; rel=preload"]]], [hints.status, hints.fields]
    assert_answer 200, "hello", client.read_response
  end

  def test_http_1_0_gets_no_early_hints
    assert_answer 200, "hello", connect.get("/hints", version: "1.0")
  end

  def test_early_hints_are_offered_only_when_enabled
    serve early_hints: false

    refute_includes get("/rack_keys").json.keys, "rack.early_hints"
  end

  private

  def reply(status, headers, parts = [], **params)
    get("/reply", with: JSON.generate([status, headers, parts]), **params)
  end
end
