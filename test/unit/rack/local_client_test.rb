# frozen_string_literal: true

require "test_helper"
require "oncilla/rack/error_pages"

class LocalClientTest < Minitest::Test
  def test_only_loopback_is_local_whatever_the_host_says
    verdicts = %w[127.0.0.1 ::1 192.0.2.1 ::11 2001:db8::1].map do |address|
      Oncilla::Rack::ErrorPages.local_client?("REMOTE_ADDR" => address, "SERVER_NAME" => "shop.localhost",
                                              "SERVER_PROTOCOL" => "HTTP/1.1")
    end

    assert_equal [true, true, false, false, false], verdicts
  end
end
