# frozen_string_literal: true

require "test_helper"
require "fileutils"
require "oncilla/os/cgroup"
require "tmpdir"

class CgroupTest < Minitest::Test
  def test_version_2_counts_idle_cache_as_room
    assert_room 450, "0::/\n", "memory.max" => 1000, "memory.current" => 600,
                               "memory.stat" => "active_file 7\ninactive_file 50"
  end

  def test_the_tightest_ancestor_decides
    assert_room 100, "0::/pod/app\n", "pod/memory.max" => 1000, "pod/memory.current" => 900,
                                      "pod/app/memory.max" => "max", "pod/app/memory.current" => 10
  end

  def test_version_1_in_a_container_whose_group_is_the_mount_point
    assert_room 430, "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n",
                "memory/memory.limit_in_bytes" => 1000, "memory/memory.usage_in_bytes" => 600,
                "memory/memory.stat" => "inactive_file 5\ntotal_inactive_file 30"
  end

  def test_there_is_room_without_a_limit_or_without_control_groups
    with_cgroup("0::/\n", "memory.max" => "max") { |cgroup| assert cgroup.room_for?(1 << 60) }
    Dir.mktmpdir { |root| assert Oncilla::Cgroup.new(root:).room_for?(1 << 60) }
  end

  private

  def assert_room(bytes, membership, files)
    with_cgroup(membership, files) do |cgroup|
      assert_equal [true, false], [cgroup.room_for?(bytes), cgroup.room_for?(bytes + 1)]
    end
  end

  def with_cgroup(membership, files)
    Dir.mktmpdir do |root|
      files.transform_keys { "sys/fs/cgroup/#{_1}" }.merge("proc/self/cgroup" => membership).each do |path, text|
        FileUtils.mkdir_p(File.dirname("#{root}/#{path}"))
        File.write("#{root}/#{path}", "#{text}\n")
      end
      yield Oncilla::Cgroup.new(root:)
    end
  end
end
