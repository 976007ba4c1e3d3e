# frozen_string_literal: true

require "test_helper"
require "digest/sha2"
require "securerandom"
require "tempfile"
require "support/rails_example"

# The Rails example in production mode, through curl and raw sockets.
class RailsRequestsTest < ServerTest
  def test_health_check_answers_on_a_kept_alive_connection
    client = connect

    assert_equal [200, 200, 200], Array.new(3) { client.get("/up").status }
  end

  def test_page_lists_notes_from_the_database
    page = curl(server.url("/"))

    assert_includes page, "<li>It lives in forests from Costa Rica to Brazil.</li>"
    assert_match(/served by oncilla/i, page)
  end

  def test_json_lists_notes_from_the_database
    notes = JSON.parse(curl(server.url("/notes.json")))

    assert_includes notes.map { |note| note["text"] }, "It lives in forests from Costa Rica to Brazil."
  end

  def test_head_and_not_modified_leave_the_connection_in_step
    client = connect
    etag = client.request("HEAD", "/notes.json")["etag"]

    assert_equal 304, client.get("/notes.json", headers: { "If-None-Match" => etag }).status
    assert_equal 200, client.get("/up").status
  end

  def test_static_file_arrives_whole_and_in_ranges
    script = File.binread(File.join(RailsExample::ROOT, "public/noticeboard.js"))
    client = connect

    assert_equal script, client.get("/noticeboard.js").body
    assert_equal script.byteslice(10..19), client.get("/noticeboard.js", headers: { "Range" => "bytes=10-19" }).body
  end

  def test_unknown_path_is_not_found
    assert_equal 404, connect.get("/nowhere").status
  end

  def test_upload_arrives_intact
    assert_uploads
  end

  def test_chunked_upload_arrives_intact
    assert_uploads "--header", "Transfer-Encoding: chunked"
  end

  def test_event_stream_runs_to_its_end
    ticks = curl(server.url("/ticks?count=3&ms=0"))

    assert_equal (1..3).map { |tick| %(event: tick\ndata: {"tick":#{tick},"of":3}\n\n) }.join, ticks
  end

  def test_event_arrives_while_its_stream_is_still_open
    client = connect.send_request("GET", "/ticks?count=2&ms=60000")

    assert_equal "text/event-stream", client.read_head["content-type"]
    assert_includes client.read_until("\n\n"), '"tick":1'
  end

  def test_event_stream_learns_that_its_client_left
    client = connect.send_request("GET", "/ticks?count=100000&ms=10")
    client.read_until('"tick":1')
    client.close

    assert server.await_log("The client left the tick stream")
  end

  def test_sleeping_request_does_not_hold_up_another
    sleeper = connect.send_request("GET", "/sleep?ms=600000")
    server.await_log('Started GET "/sleep?ms=600000"')

    assert_equal({ "slept_ms" => 1 }, connect.get("/sleep?ms=1").json)
    assert sleeper.silent_for?(0)
  end

  def test_report_is_computed
    assert_equal({ "limit" => 1000, "start" => 871, "steps" => 178 }, connect.get("/report?limit=1000").json)
  end

  def test_parameter_out_of_range_is_explained
    response = connect.get("/sleep?ms=-1")

    assert_equal [400, "ms must be a whole number from 0 to 600000"], [response.status, response.json["error"]]
  end

  def test_each_pipelined_post_runs_once
    once, twice = Array.new(2) { SecureRandom.hex }
    form = { "Content-Type" => "application/x-www-form-urlencoded" }
    posts = [twice, once, twice].map { RawClient.request("POST", "/receipts", headers: form, body: "token=#{_1}") }
    client = connect.write(posts.join)

    assert_equal([twice, once, twice], posts.map { client.read_response.json["token"] })
    assert_equal [1, 2], client.get("/receipts").json.values_at(once, twice)
  end

  private

  # Two tests leave a long request behind, and each of those keeps a thread.
  def server = shared_server(**RailsExample.oncilla(env: { "RAILS_MAX_THREADS" => "5" }))

  def curl(*args)
    output, errors, status = Curl.run("--fail", *args)

    assert_predicate status, :success?, "#{errors}\n#{server.report}"
    output
  end

  # Large enough for curl to ask for 100 Continue, and for the server to spool it.
  def assert_uploads(*curl_args)
    content = Random.new(Minitest.seed).bytes(5_000_000)
    Tempfile.create("upload", binmode: true) do |file|
      file.write(content)
      file.flush
      reply = JSON.parse(curl(*curl_args, "--form", "file=@#{file.path};filename=photo.raw", server.url("/uploads")))

      assert_equal ["photo.raw", 5_000_000, Digest::SHA256.hexdigest(content)], reply.values_at(*%w[name bytes sha256])
    end
  end
end
