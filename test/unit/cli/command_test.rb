# frozen_string_literal: true

require "test_helper"
require "oncilla/cli/command"
require "stringio"

class CommandTest < Minitest::Test
  def test_version
    assert_match(%r{\A0 oncilla #{Oncilla::VERSION}\nTLS: OpenSSL \d.*; HTTP/2: nghttp2 \d.*\n \z}o,
                 oncilla("--version").join(" "))
  end

  def test_a_subcommand_knows_the_version_too
    %w[report advise top bench].each do |name|
      printed, = capture_io { assert_predicate assert_raises(SystemExit) { oncilla(name, "--version") }, :success? }

      assert_includes printed, Oncilla::VERSION
    end
  end

  def test_help_lists_every_flag_with_its_default
    status, help, = oncilla("-h")

    assert_equal 0, status
    Oncilla::Config::OPTIONS.filter_map(&:flag).each { |flag| assert_includes help.gsub("[no-]", ""), flag }
    assert_match(/--head-limit SIZE .*\[128KiB\]/, help)
    assert_operator help.lines.map(&:size).max, :<=, 120
  end

  def test_flags_become_settings
    settings = parse(*%w[-t 1:4 app.ru -b unix://a --bind=unix://b -e test --early-hints --head_limit=1MB --dir /srv
                         --no-raise-exception-on-sigterm])

    assert_equal [1, 4, "app.ru", "test", true, 1 << 20, "/srv", false],
                 %i[min_threads max_threads rackup environment early_hints head_limit directory
                    raise_exception_on_sigterm].map(&settings.method(:public_send))
    assert_equal %w[unix://a unix://b], settings.binds.map(&:to_s)
    assert_equal "--threads", settings.source(:max_threads)
  end

  def test_config_files
    assert_equal([nil, %w[a b], [], []],
                 [[], %w[-C a --config b], %w[-C -], %w[--no-config]].map { Oncilla::CLI::Arguments.new(_1).files })
  end

  def test_a_wrong_command_line_gives_one_line_and_status_1
    {
      %w[--prot 1] => "invalid option: --prot. Did you mean --port?",
      %w[--early-hnits] => "invalid option: --early-hnits. Did you mean --early-hints?",
      %w[-p] => "missing argument: -p. See `oncilla --help`.",
      %w[--port] => "missing argument: --port. See `oncilla --help`.",
      %w[-p http] => '--port "http" is not a whole number. Use digits alone, from 0 to 65535.',
      ["-p", "\xFF"] => '--port "\xFF" is not a whole number. Use digits alone, from 0 to 65535.',
      %w[a.ru b.ru] => "expected one rackup file, but got a.ru, b.ru. Name only one."
    }.each { |argv, message| assert_equal [1, "", "Error: #{message}\n"], oncilla(*argv) }
  end

  private

  def oncilla(*argv)
    out = StringIO.new
    err = StringIO.new
    [Oncilla::CLI::Command.new(argv, env: {}, out:, err:).run, out.string, err.string]
  end

  def parse(*argv) = Oncilla::Config.load(files: [], env: {}, flags: Oncilla::CLI::Arguments.new(argv).layer)
end
