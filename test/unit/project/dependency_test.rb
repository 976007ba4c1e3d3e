# frozen_string_literal: true

require "test_helper"
require "open3"
require_relative "c_graph"
require_relative "ruby_graph"

# A folder depends only on those above it in its table in docs/design.md, and no two files on each other.
class DependencyTest < Minitest::Test
  C_ROOT = "ext/oncilla"
  RUBY_ROOT = "lib/oncilla"
  # Users require it, so it may use any folder.
  ENTRY_POINT = "capybara"
  NEVER_SERVING = %r{/lib/oncilla/(top|report|bench)\b}

  # A build adds a folder that is named after its Ruby's version.
  def test_the_tables_list_every_folder
    [C_ROOT, RUBY_ROOT].each do |root|
      assert_equal Dir.glob("[a-z]*/", base: File.join(PROJECT_ROOT, root)).map(&:chop).sort, order(root).sort
    end
  end

  def test_c_includes_only_from_its_own_folder_and_those_above
    assert_in_order(C_ROOT, "{c,h}") { |text| text.scan(%r{^\s*#\s*include\s+[<"](?:\.\./)*(\w+)/}).flatten }
  end

  def test_no_c_module_is_in_a_cycle
    assert_empty CGraph.new(sources(C_ROOT, "{c,h}")).cycles
  end

  def test_a_cycle_is_found_through_includes_and_calls
    graph = CGraph.new("a/one.c" => %(#include "a/two.h"\nvoid onc_one(void) {}\n),
                       "a/two.h" => "void onc_one(void);\n", "a/two.c" => "void onc_two(void) { onc_one(); }\n",
                       "a/three.c" => %(#include "a/two.h"\n))

    assert_equal [%w[a/one a/two]], graph.cycles
  end

  def test_only_the_binding_includes_rubys_headers
    including = sources(C_ROOT, "{c,h}").select { |_, text| text.match?(%r{^\s*#\s*include\s+[<"]ruby[./]}) }

    assert_equal ["ruby"], including.keys.map { |path| folder_of(path) }.uniq
  end

  def test_ruby_uses_only_its_own_folder_and_those_above
    edges = RubyGraph.new(sources(RUBY_ROOT, "rb")).edges
    assert_in_order(RUBY_ROOT, "rb") { |_, path| edges.fetch(path).map { |used| folder_of(used) } }
  end

  def test_no_ruby_file_is_in_a_cycle
    assert_empty RubyGraph.new(sources(RUBY_ROOT, "rb")).cycles
  end

  def test_a_cycle_is_found_through_requires_and_constants
    graph = RubyGraph.new("a/one.rb" => 'require_relative "two"; module A; class One; LIMIT = 1; end; end',
                          "a/two.rb" => "module A; class Two < Three; end; end",
                          "a/three.rb" => "module A; class Three; def limit = One::LIMIT; end; end",
                          "a/four.rb" => "module A; class Four; def one = [One, ::Three]; end; end")

    assert_equal [%w[a/one.rb a/three.rb a/two.rb]], graph.cycles
  end

  def test_the_serving_command_loads_no_tool
    loaded = loaded_by("%w[cli/command launcher/boot hosts/test_server hosts/handler].each { require 'oncilla/' + _1 }")

    assert_includes loaded, "/lib/oncilla/worker/server.rb"
    assert_empty loaded.lines.grep(NEVER_SERVING)
  end

  def test_a_console_or_job_runner_loads_no_native_core
    loaded = loaded_by('require "oncilla"; Native = "another gem"; Oncilla.timing')

    assert_includes loaded, "/lib/oncilla/timing.rb"
    refute_includes loaded, "/lib/oncilla/base/native.rb"
  end

  private

  def loaded_by(script)
    Open3.capture2(RbConfig.ruby, "-I", File.join(PROJECT_ROOT, "lib"), "-e", "#{script}; puts $LOADED_FEATURES").first
  end

  # The block gives the names that a file uses. Those that are no folder's do not count.
  def assert_in_order(root, extension)
    folders = order(root)
    uses = sources(root, extension).flat_map { |path, text| (yield(text, path) & folders).map { [path, _1] } }
    violations = uses.select { |path, used| folders.index(used) > rank(folder_of(path), folders) }

    refute_empty uses
    assert_empty(violations.map { |path, used| "#{root}/#{path} uses #{used}/" })
  end

  # A file beside the folders belongs to the folder of its name, or else to the first.
  def rank(folder, folders) = folder == ENTRY_POINT ? folders.size : folders.index(folder).to_i

  def folder_of(path) = path[/\A\w*/]

  def order(root) = read("docs/design.md")[%r{^\| `#{root}/`.*?\n\n}m].scan(%r{^\| `(\w+)/` \|}).flatten

  def sources(root, extension)
    Dir.glob("**/*.#{extension}", base: File.join(PROJECT_ROOT, root)).to_h { |path| [path, read("#{root}/#{path}")] }
  end

  def read(path) = File.read(File.join(PROJECT_ROOT, path), encoding: "UTF-8")
end
