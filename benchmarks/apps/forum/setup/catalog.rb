# frozen_string_literal: true

require_relative "pages"

module Forum
  # Picks the requests of each kind of page, and makes each once. That checks it, fills the cache of rendered posts and
  # marks the topics as read, so no server pays for being the first.
  class Catalog
    REQUESTS_PER_WEIGHT = 10

    def initialize(random)
      @pages = Pages.new(random)
      @client = Rack::MockRequest.new(Rails.application)
      @cookies = Hash.new do |cookies, user_id|
        cookies[user_id] = Array(@client.post("/session", params: { user_id: })["set-cookie"]).first[/[^;]+/]
      end
    end

    def to_h
      Pages::WEIGHTS.each_with_object({}) do |(page_class, weights), kinds|
        weights.each do |kind, weight|
          kinds[kind] = { page_class:, weight:, requests: Array.new(weight * REQUESTS_PER_WEIGHT) { request(kind) } }
        end
      end
    end

    private

    def request(kind)
      path, text, user_id = @pages.public_send(kind)
      cookie = user_id && @cookies[user_id]
      status = Pages::STATUSES[kind]
      response = @client.get(path, { "HTTP_COOKIE" => cookie }.compact)
      raise "GET #{path} gave #{response.status}, not #{status}" unless response.status == status
      raise "GET #{path} lacks #{text.inspect}" unless response.body.include?(text)

      { path:, cookie:, status:, text:, html: response.body.include?("</html>") }
    end
  end
end
