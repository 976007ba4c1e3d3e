# frozen_string_literal: true

require "etc"
require "shellwords"

# A copy of the checkout whose extension is built in another way. A server finds the extension beside its own code, so
# every server that the copy's tests start has that one, and no other run can.
class Checkout
  include Rake::FileUtilsExt

  ABI = RbConfig::CONFIG["ruby_version"]

  def initialize(name)
    @home = File.expand_path("tmp/#{name}/#{ABI}")
  end

  def path(name) = File.join(@home, name)

  # The rules are added to the Makefile.
  def build(rules)
    verbose(false) do
      copy
      configure(rules)
      sh "make", "--silent", "-j#{Etc.nprocessors}", chdir: path("build"), out: File::NULL
      mkdir_p path("checkout/lib/oncilla/#{ABI}")
      cp path("build/oncilla.so"), path("checkout/lib/oncilla/#{ABI}/oncilla.so")
    end
  end

  # Returns whether the tests passed.
  def test(files, env)
    Bundler.with_original_env do
      system({ "BUNDLE_GEMFILE" => path("checkout/Gemfile"), **env }, "bundle", "exec", "ruby",
             "-r./rakelib/support/test_processes", "-e", "TestProcesses.run_by_folder(ARGV)", *files,
             chdir: path("checkout"))
    end
  end

  private

  # The copy's own tmp/ stays, with the bundles that tests have installed there.
  def copy
    mkdir_p(tree = path("checkout"))
    rm_rf((Dir.children(tree) - %w[tmp]).map { |name| File.join(tree, name) })
    cp_r Dir.children(".") - %w[.git pkg tmp], tree, preserve: true
    File.write("#{tree}/.git", "gitdir: #{`git rev-parse --absolute-git-dir`}") # Tests build earlier releases.
  end

  # Objects are kept for as long as the Makefile stays the same.
  def configure(rules)
    mkdir_p path("build")
    makefile = path("build/Makefile")
    before = File.exist?(makefile) && File.read(makefile)
    sh RbConfig.ruby, path("checkout/ext/oncilla/extconf.rb"), chdir: path("build"), out: File::NULL
    File.write(makefile, rules, mode: "a")
    rm_f Dir[path("build/*.o")] unless File.read(makefile) == before
  end
end
