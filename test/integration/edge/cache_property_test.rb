# frozen_string_literal: true

require "test_helper"
require_relative "edge_helpers"

# Random requests, and a simple model of when two of them may share a response. SEED picks another sequence.
class ResponseCachePropertyTest < ServerTest
  include EdgeHelpers

  parallelize_me!

  # Each response says which request it was made for.
  APP = <<~RUBY
    require "json"
    require "uri"
    run(lambda do |env|
      headers = JSON.parse(URI.decode_www_form(env["QUERY_STRING"]).to_h.fetch("h"))
      [200, { "content-type" => "text/plain", "x-made-for" => env["HTTP_X_SERIAL"], **headers }, [env["HTTP_X_SERIAL"].ljust(2000)]]
    end)
  RUBY
  RESPONSES = [PUBLIC, *%w[Accept-Language Cookie x_tenant *].map { PUBLIC.merge("vary" => _1) },
               PUBLIC.merge("set-cookie" => "a=1"), { "cache-control" => "private, max-age=60" }, {}].freeze
  FORWARDING = { "X-Forwarded-Host" => %w[a.test b.test], "X_Forwarded_Host" => %w[a.test],
                 "X-Forwarded-Proto" => %w[https], "X-Forwarded-Port" => %w[8443],
                 "Forwarded" => %w[host=b.test] }.freeze
  FIELDS = { **FORWARDING, "Cookie" => %w[user=ann user=bob], "Authorization" => %w[ann],
                           "Accept-Language" => ["de", ""],
                           "X-Tenant" => %w[1 2], "X_Tenant" => %w[1], "Accept" => %w[application/json],
                           "X-Forwarded-For" => %w[192.0.2.1], "Accept-Encoding" => %w[gzip gzip;q=0 deflate] }.freeze
  Request = Struct.new(:serial, :verb, :response, :headers)

  { believed: nil, distrusted: :none }.each do |name, trusted_proxies|
    define_method(:"test_a_hit_is_one_that_the_model_allows_where_forwarding_is_#{name}") do
      serve(trusted_proxies:)
      random = Random.new(Integer(ENV.fetch("SEED", 1)))
      requests = Array.new(4000) { |serial| draw(random, serial) }
      hits = requests.count do |request|
        origin = requests.fetch(play(request))
        assert_allowed(origin, request, requests, trusted_proxies ? [] : FORWARDING.keys) unless origin.equal?(request)
      end

      assert_operator hits, :>, 300
    end
  end

  private

  def rackup = APP

  def settings = { response_cache: true, compress: true }

  def draw(random, serial)
    headers = FIELDS.filter_map { |name, values| [name, values.sample(random:)] if random.rand(9).zero? }.to_h
    verb = { 0 => "POST", 1 => "HEAD", 2 => "HEAD" }.fetch(random.rand(100), "GET")
    Request.new(serial, verb, RESPONSES.sample(random:), headers.merge("Host" => %w[a.test b.test].sample(random:)))
  end

  # Returns the serial of the request that the response was made for.
  def play(request)
    response = get(target("/", request.response), request.headers.merge("X-Serial" => request.serial), request.verb)

    assert_equal [request.headers["Accept-Encoding"] == "gzip"], [response["content-encoding"] == "gzip"],
                 request.inspect
    assert_equal response["x-made-for"], decoded(response).strip unless request.verb == "HEAD"
    Integer(response["x-made-for"])
  end

  def assert_allowed(origin, request, all, forwarding)
    varied = { "x_tenant" => %w[X-Tenant X_Tenant] }.fetch(request.response["vary"]) { [_1].compact }
    keyed = ["Host", "Accept", *forwarding, *varied]
    changed = all[origin.serial..request.serial].any? { _1.verb == "POST" && _1.response == request.response }

    assert_equal origin.headers.slice(*keyed), request.headers.slice(*keyed), [origin, request].inspect
    assert_equal [true, origin.response, false, nil],
                 [storable?(origin), request.response, changed, request.headers["Authorization"]],
                 [origin, request].inspect
  end

  def storable?(request)
    request.verb == "GET" && !request.headers.keys.intersect?(%w[Cookie Authorization]) &&
      request.response.except("vary") == PUBLIC && request.response["vary"] != "*"
  end
end
