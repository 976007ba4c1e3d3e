# frozen_string_literal: true

require "minitest"
require_relative "sanitizers"

# Turns a skip into a failure, unless its reason is expected on this Ruby and platform.
module ExpectedSkips
  LINUX = File.exist?("/proc/self/task")
  REASONS = {
    /no GVL events|auto is a plain pool/ => RUBY_VERSION < "3.2",
    /step aside|compaction can crash|hook gets no Thread/ => RUBY_VERSION < "3.3",
    /on its native thread/ => RUBY_VERSION < "3.4",
    %r{Linux|/proc|process namespaces|IPv6} => !LINUX,
    /only root|process namespaces/ => !Process.euid.zero?,
    /not under sanitizers/ => Sanitizers.on?
  }.select { |_, expected| expected }.keys.freeze

  def skip(reason = nil, *)
    REASONS.any? { _1.match?(reason) } ? super : flunk("A skip that expected_skips.rb does not list here: #{reason}")
  end

  Minitest::Test.prepend(self)
end
