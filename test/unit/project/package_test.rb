# frozen_string_literal: true

require "test_helper"

# What the gemspec puts in the gem.
class PackageTest < Minitest::Test
  SPEC = Gem::Specification.load(File.join(PROJECT_ROOT, "oncilla.gemspec"))
  PRODUCT = %r{\A(compat|exe|ext|lib)/}

  # A file of a kind that the gemspec does not list would be missed only by those who install the gem.
  def test_holds_every_file_of_the_product_and_nothing_compiled
    assert_equal files("{compat,exe,ext,lib}/**/*").grep_v(/\.(so|bundle)\z/), SPEC.files.grep(PRODUCT)
  end

  def test_holds_nothing_else_but_the_manual_and_the_licence
    assert_equal files("{CHANGELOG.md,LICENSE,README.md,SECURITY.md,docs/*.md}"), SPEC.files.grep_v(PRODUCT)
  end

  def test_each_command_is_an_executable
    assert_equal(files("exe/*"), SPEC.executables.map { |name| "exe/#{name}" })
    assert_empty(files("exe/*").reject { |path| File.executable?(full(path)) })
  end

  private

  def files(pattern) = Dir.glob(pattern, base: PROJECT_ROOT).select { |path| File.file?(full(path)) }.sort

  def full(path) = File.join(PROJECT_ROOT, path)
end
