# frozen_string_literal: true

require "test_helper"
require "fileutils"
require "tmpdir"
require "oncilla"
require "oncilla/worker/stream_limit"

class StreamLimitTest < Minitest::Test
  def test_the_lowest_limit_on_tasks_is_shared_among_the_workers
    assert_equal 25, limit(workers: 2, "pids.max" => "max", "app/pids.max" => "200", "app/web/pids.max" => "4000")
  end

  def test_a_high_limit_changes_nothing
    assert_equal 8, limit(workers: 0, stream_limit: 8, "app/pids.max" => "200")
  end

  private

  def limit(**given)
    files, values = given.partition { |key, _| key.is_a?(String) }.map(&:to_h)
    flags = values.each_with_object(Oncilla::Config::Layer.new) { |(name, value), all| all.set(name, value, source: "a test") }
    Dir.mktmpdir do |root|
      { "proc/self/cgroup" => "0::/app/web", **files.transform_keys { "sys/fs/cgroup/#{_1}" } }.each do |path, text|
        FileUtils.mkdir_p(File.dirname(File.join(root, path)))
        File.write(File.join(root, path), "#{text}\n")
      end
      settings = Oncilla::Config.load(files: [], env: {}, flags:)
      Oncilla::Worker::StreamLimit.apply(settings, cgroup: Oncilla::Cgroup.new(root:)).stream_limit
    end
  end
end
