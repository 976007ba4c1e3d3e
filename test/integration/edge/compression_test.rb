# frozen_string_literal: true

require "test_helper"
require_relative "edge_helpers"

class CompressionTest < ServerTest
  include EdgeHelpers

  parallelize_me!

  def test_a_page_is_compressed_and_labelled
    url = target("/page", { "etag" => '"one"', "vary" => "Accept", "content-length" => PAGE.size.to_s })
    plain = get(url)
    packed = get(url, GZIP)

    assert_equal [PAGE, PAGE], [plain.body, decoded(packed)]
    assert_operator packed.body.size, :<, PAGE.size / 10
    assert_equal([['"one"', "Accept, Accept-Encoding"], ['W/"one"', "Accept, Accept-Encoding"]],
                 [plain, packed].map { [_1["etag"], _1["vary"]] })
  end

  def test_the_weakened_etag_still_gives_a_304
    response = get(target("/page", { "etag" => '"one"' }), GZIP.merge("If-None-Match" => 'W/"one"'))

    assert_equal [304, 'W/"one"', "Accept-Encoding"], [response.status, response["etag"], response["vary"]]
  end

  def test_accept_encoding_is_read_by_its_grammar
    { "GZIP" => "gzip", "deflate , gzip ; q=0.5" => "gzip", "x-gzip" => "gzip", "gzip;q=0" => nil, "notgzip" => nil,
      "gzip;q=0.1, identity" => nil, "gzip;q=nonsense" => nil, "" => nil }.each do |value, coding|
      assert_equal [coding], [get("/page", "Accept-Encoding" => value)["content-encoding"]], value
    end
  end

  def test_what_is_left_alone
    [target("/page", size: 1023), target("/page", status: 206), target("/page", { "content-type" => "image/png" }),
     target("/page", { "cache-control" => "no-transform" }),
     target("/pieces", { "content-type" => "text/event-stream" })]
      .each { |url| assert_nil get(url, GZIP)["content-encoding"], url }

    assert_equal PAGE, get(target("/page", { "content-encoding" => "other" }), GZIP).body
    assert_equal PAGE, get("/page", GZIP.merge("Range" => "bytes=0-")).body
  end

  def test_a_stream_is_flushed_piece_by_piece
    client = connect.send_request("GET", route("/pieces", gated: true), headers: GZIP)
    inflater = Zlib::Inflate.new(Zlib::MAX_WBITS + 16)

    assert_equal %w[gzip first], [client.read_head["content-encoding"], inflater.inflate(client.read_chunk)]
    gate.open
    rest = Enumerator.produce { client.read_chunk }.take_while(&:itself).join

    assert_equal ["last", true], [inflater.inflate(rest), inflater.finished?]
  end

  def test_a_stream_that_fails_does_not_look_complete
    client = connect.send_request("GET", "/broken_off", headers: GZIP)

    refute client.read_to_end(allow_reset: true).end_with?("0\r\n\r\n")
  end

  def test_padding_differs_between_bodies_and_not_between_repeats
    paddings = (2000..2040).map { |size| get("/page?size=#{size}", GZIP).body[10..].index("\0") + 1 }

    assert_operator paddings.uniq.size, :>, 10
    assert_empty paddings - (1..32).to_a
    assert_equal 1, Array.new(5) { get("/page", GZIP).body }.uniq.size
  end

  def test_another_site_cannot_have_a_users_page_compressed
    crossing = GZIP.merge("Sec-Fetch-Site" => "cross-site")
    codings = [["/page", crossing.merge("Cookie" => "a=1")], ["/page", crossing],
               ["/page", GZIP.merge("Cookie" => "a=1")],
               [target("/page", PUBLIC), crossing.merge("Cookie" => "a=1")]].map do |path, headers|
      get(path, headers)["content-encoding"]
    end

    assert_equal [nil, "gzip", "gzip", "gzip"], codings
  end

  def test_compress_private_off_leaves_all_that_is_personal
    serve(compress_private: false)
    codings = [["/page", { "Authorization" => "a" }], [target("/page", { "set-cookie" => "a=1" }), {}],
               [target("/page", { "cache-control" => "private" }), {}], ["/page", {}]]
              .map { |url, headers| get(url, GZIP.merge(headers))["content-encoding"] }

    assert_equal [nil, nil, nil, "gzip"], codings
  end

  def test_a_file_is_compressed_up_to_the_limit
    small, large = [PAGE, PAGE * 900].map.with_index { |text, index| get(publish("#{index}.css", text), GZIP) }

    assert_equal ["gzip", PAGE], [small["content-encoding"], decoded(small)]
    assert_equal [nil, PAGE.size * 900], [large["content-encoding"], large.body.size]
  end

  private

  def settings = { compress: true }
end
