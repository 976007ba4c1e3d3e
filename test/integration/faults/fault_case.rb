# frozen_string_literal: true

require "test_helper"
require "support/cluster_case"

# The base of tests that serve FaultApp while something around it fails. docs/overload.md has the outcomes.
class FaultCase < ClusterCase
  RACKUP = "require #{File.expand_path("fault_app.rb", __dir__).dump}\nrun FaultApp\n".freeze

  private

  def server_options(values, ...) = super({ spool_dir: "spool", **values }, ...).merge(rackup: RACKUP)

  def slow_reader = connect(receive_buffer: 4 * KIB)

  def spool_files = probe.descriptors.grep(%r{\A#{Regexp.escape(server.path("spool"))}/})

  def await_descriptors(count) = server.await("#{count} descriptors") { probe.descriptors.size <= count }
end
