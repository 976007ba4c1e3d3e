# frozen_string_literal: true

# Formatters and static checks.

require "etc"
require_relative "support/bundle"
require_relative "support/tool"

linters = "gemfiles/lint.gemfile"
c_files = FileList["{ext,test,benchmarks,rakelib}/**/*.{c,h}"]

namespace :lint do
  task(:install) { Bundle.install(linters) }

  desc "Check Ruby style with RuboCop"
  task(:rubocop) { Bundle.exec(linters, "rubocop") }

  desc "Check lib/ against the signatures in sig/ with Steep"
  task(:steep) { Bundle.exec(linters, "steep", "check") }

  desc "Check C layout with clang-format"
  task :clang_format do
    puts "clang-format"
    system("clang-format", "--dry-run", "--Werror", *c_files) or abort "Failed: clang-format. Run `rake format`."
  end

  desc "Check the workflows of GitHub Actions with actionlint"
  task(:actionlint) { sh Tool.path("actionlint"), *Dir[".github/workflows/*.yml"] }

  desc "Check ext/ with clang-tidy"
  task :clang_tidy do
    ruby_headers = RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").flat_map { |dir| ["-isystem", dir] }
    flags = %w[-std=c11 -D_GNU_SOURCE -DONC_OPENSSL -DONC_NGHTTP2
               -Iext/oncilla -fno-caret-diagnostics -idirafter rakelib/support] +
            ruby_headers
    puts "clang-tidy"
    # One run per file, because the analyser carries what it knows of va_list from one file into the next.
    groups = FileList["ext/**/*.c"].group_by.with_index { |_, index| index % Etc.nprocessors }.values
    runs = groups.map do |files|
      Thread.new { files.map { |file| system("clang-tidy", "--quiet", file, "--", *flags) } }
    end
    runs.flat_map(&:value).all? or abort "Failed: clang-tidy"
  end
end

desc "Run every static check"
task lint: %w[lint:rubocop lint:clang_format lint:steep lint:clang_tidy lint:actionlint]

desc "Format the C and Ruby sources"
task :format do
  sh "clang-format", "-i", *c_files, verbose: false
  Bundle.exec(linters, "rubocop", "--autocorrect")
end
