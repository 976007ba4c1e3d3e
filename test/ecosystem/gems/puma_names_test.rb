# frozen_string_literal: true

require "test_helper"
require_relative "../plugins/plugin_helpers"

# What gems read to learn about the server, whether or not Puma is in the bundle.
class PumaNamesTest < ServerTest
  include PluginHelpers

  MMAP = ALONE.with("prometheus-client-mmap" => "1.7.2")
  parallelize_me!

  CURRENT = <<~RUBY
    require "puma/server"

    at_boot = Puma::Server.current
    run ->(_) { [200, {}, [[at_boot, Puma::Server.current&.max_threads].inspect]] }
  RUBY

  WORKER_ID = <<~'RUBY'
    require "prometheus/client/support/puma"

    $stdout.syswrite("id #{Prometheus::Client::Support::Puma.worker_pid_provider}\n")
    run ->(_) { [200, {}, []] }
  RUBY

  BUNDLES.each do |name, bundle|
    define_method(:"test_the_current_server_is_known_in_a_request_#{name}") do
      serve("threads 7", bundle:, rackup: CURRENT)

      assert_equal "[nil, 7]", connect.get("/").body
    end
  end

  def test_prometheus_client_mmap_names_each_worker_by_its_number
    serve("workers 2\npreload_app! false", bundle: MMAP, rackup: WORKER_ID)
    server.await_log(/^id /, count: 2)

    assert_equal %w[puma_0 puma_1], server.log.scan(/^id (.*)/).flatten.sort
  end
end
