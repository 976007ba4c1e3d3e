name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  macos:
    runs-on: macos-15
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        ruby: ["3.1", "3.4", "4.0"]
    steps:
      - uses: actions/checkout@v4
      - uses: ruby/setup-ruby@v1
        with:
          ruby-version: ${{ matrix.ruby }}
      - run: brew install haproxy nghttp2 nginx openssl@3
      - run: bundle install
      - run: ulimit -n 10240 && bundle exec rake test:portable

  arm64:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 45
    container:
      image: debian:12
      options: --privileged # Some tests make namespaces.
    steps:
      - run: apt-get update && apt-get install --yes git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bin/test test:c test:unit test:integration
