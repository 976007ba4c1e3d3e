# frozen_string_literal: true

source "https://rubygems.org"

eval_gemfile "gemfiles/per_ruby.rb"

gemspec

gem "ferrum", "~> 0.17"
gem "minitest", ">= 5.25", "< 7"
gem "rackup"
gem "rake", "~> 13.0"
gem "terminal-table", ">= 3", "< 5" # The benchmarks print Markdown tables.

# The peer in benchmarks. Tests compare its DSL with ours, so a later release is let in by hand.
gem "puma", ">= 8.0.2", "<= 8.2.1"
