# frozen_string_literal: true

require "support/cluster_helpers"

# For tests that serve FaultApp while something around it fails. docs/overload.md has the outcomes.
module FaultHelpers
  include ClusterHelpers

  RACKUP = "require #{File.expand_path("fault_app.rb", __dir__).dump}\nrun FaultApp\n".freeze

  private

  def rackup = RACKUP

  def settings = { spool_dir: "spool" }

  def slow_reader = connect(receive_buffer: 4 * ServerTest::KIB)

  def await_descriptors(count) = server.await("#{count} descriptors") { probe.descriptors.size <= count }
end
