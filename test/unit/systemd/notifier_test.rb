# frozen_string_literal: true

require "test_helper"
require "tmpdir"
require "oncilla/systemd/notifier"

class NotifierTest < Minitest::Test
  def test_a_thread_that_fails_while_another_writes_the_warning_adds_none
    warnings = []
    log = Object.new
    Dir.mktmpdir do |dir|
      env = { "NOTIFY_SOCKET" => "#{dir}/gone" }
      notifier = Oncilla::Systemd::Notifier.new(env, stats: nil, log:, restarted: false, boot_timeout: 60)
      log.define_singleton_method(:warn) { |text| Thread.new { notifier.stopping }.join if warnings.push(text).one? }
      notifier.ready
    end

    assert_equal 1, warnings.size
  end
end
