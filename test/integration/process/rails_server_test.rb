# frozen_string_literal: true

require "test_helper"
require_relative "process_helpers"
require "support/rails_example"

class RailsServerProbesTest < ServerTest
  include ProcessHelpers

  parallelize_me!

  def test_a_probe_waits_through_a_restart
    Dir.mktmpdir do |dir|
      arguments = %W[-u oncilla -b 127.0.0.1 -p 0 -P #{dir}/server.pid]
      @server = start_server(**RailsExample.rails_server(*arguments, env: { "ONCILLA_METRICS" => "127.0.0.1:0" }))
      address = metrics_url
      server.signal("USR2")
      server.await("the restart", timeout: 60) do
        client = server.connect(address, timeout: 60) # Rails loads the whole app before it calls a server.
        assert_equal(200, client.get("/livez").status) && server.log.match?(RESTARTED)
      ensure
        client&.close
      end

      assert_equal [address, [200, 200]], [metrics_url, statuses]
      assert_stops
    end
  end
end
