# frozen_string_literal: true

require_relative "lib/oncilla/version"

Gem::Specification.new do |spec|
  spec.name = "oncilla"
  spec.version = Oncilla::VERSION
  spec.authors = ["The Oncilla contributors"]
  spec.license = "MIT"
  spec.summary = "A Rack application server with a native core"
  spec.description = "Oncilla serves Rack and Rails applications. A thread that never takes the GVL does " \
                     "the network I/O and HTTP parsing in C, so Ruby threads run only the application."
  spec.metadata["rubygems_mfa_required"] = "true"

  spec.required_ruby_version = ">= 3.1"

  # sig/ stays out: an app's type check would load it, and it rests on stubs of other gems.
  spec.files = Dir.glob(
    %w[{lib,compat}/**/*.{rb,erb,css,js,lua,md} ext/**/*.{c,h,rb} exe/* docs/*.md
       {README,CHANGELOG,SECURITY}.md LICENSE],
    base: __dir__
  )
  spec.bindir = "exe"
  spec.executables = %w[oncilla oncillactl]
  spec.extensions = ["ext/oncilla/extconf.rb"]

  spec.add_dependency "concurrent-ruby", ">= 1.3.1", "< 3"
  spec.add_dependency "csv", ">= 3.1", "< 5"
  spec.add_dependency "rack", ">= 2.2", "< 4"
end
