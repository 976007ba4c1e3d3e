# frozen_string_literal: true

require "test_helper"
require "pathname"
require "oncilla/report"
require "support/log_helpers"

# Logs as they reach people: collected, compressed, torn and mixed with other text.
class ReportReaderTest < Minitest::Test
  include LogHelpers

  WRAPPINGS = {
    crlf: ->(line) { line.sub("\n", "\r\n") },
    docker_compose: ->(line) { "\e[36mweb-1  |\e[0m #{line}" },
    kubectl: ->(line) { "[pod/web-0/app] 2025-03-01T12:00:00.123456789Z #{line}" },
    heroku: ->(line) { "2025-03-01T12:00:00.123456+00:00 app[web.1]: #{line}" },
    journald: ->(line) { "mär 01 12:00:00 host bundle[712]: #{line}" },
    docker_json_file: ->(line) { "#{JSON.generate(log: line, stream: "stdout")}\n" },
    nested: ->(line) { %({"pod":"web-0","entry":#{line.chomp}}\n) },
    suffix: ->(line) { "#{line.chomp} \e[0m\n" },
    spaced: ->(line) { line.gsub('":', '": ') },
    cr: ->(line) { line.tr("\n", "\r") },
    sorted_keys: ->(line) { "#{JSON.generate(JSON.parse(line).sort.to_h)}\n" }
  }.freeze

  WRAPPINGS.each do |name, wrapping|
    define_method("test_reads_lines_#{name}") do
      reader = reader_of(log_of(%w[/a /{b}].map { |route| wrapping.call(log_line(route:)) }))

      assert_equal [%w[/a /{b}], 0], [reader.map(&:route), reader.skipped]
    end
  end

  def test_reads_a_time_in_any_zone_and_precision
    times = ["2025-03-01T12:00:00.25Z", "2025-03-01 12:00:00.250Z", "2025-03-01T12:00:00.250999999+00:00",
             "2025-03-01T17:30:00.250+05:30", "2025-03-02T01:00:00.250+1300", "2025-03-01T07:00:00.250-05:00"]

    assert_equal ["2025-03-01T12:00:00.250Z"] * 6, reader_of(log_of(times.map { log_line(time: _1) })).map(&:time)
  end

  def test_reads_counts_with_a_decimal_point
    record = reader_of(log_of(log_line(oncilla: 1.0, status: 200.0, threads: 3.0))).first

    assert_equal "200 3", "#{record.status} #{record.threads}"
  end

  def test_does_not_guess_at_a_time_or_a_count
    lines = [log_line(time: "2025-03-01T12:00:00.250"), log_line(time: "2025-02-30T12:00:00+01:00"),
             log_line(threads: 2.5), log_line(threads: 1e300)]
    reader = reader_of(log_of(log_line, lines))

    assert_equal [1, 4], [reader.count, reader.skipped]
  end

  def test_reads_files_with_a_byte_order_mark
    %w[UTF-8 UTF-16LE UTF-16BE].each do |encoding|
      path = log_file(encoding, "\uFEFF#{log_line * 300}".encode(encoding))

      assert_equal 300, reader_of(path, progress: proc {}).count, encoding
    end
  end

  def test_reads_a_folder_with_all_below_it_and_each_file_once
    plain = log_file("a [1]/gvl.jsonl", log_line(route: "/plain"))
    log_file("b/gvl.old", Zlib.gzip(log_line(route: "/zipped")))

    assert_equal %w[/plain /zipped], reader_of(Pathname(log_folder), plain).map(&:route)
  end

  def test_reads_every_gzip_member_from_a_pipe
    IO.pipe do |output, input|
      input.write(Array.new(30) { |index| Zlib.gzip(log_line(route: "/#{index}") * 20) }.join)
      input.close

      assert_equal 600, reader_of(output).count
    end
  end

  def test_reads_a_cut_gzip_file_as_far_as_it_goes
    zipped = Zlib.gzip(Array.new(2000) { |index| log_line(route: "/#{index}") }.join)
    reader = reader_of(log_file("cut.gz", zipped[0, zipped.size / 2]))

    assert_includes 500..1500, reader.count
    assert_match(/gzip data breaks: .*cut.gz/, reader.notes.last)
  end

  def test_passes_over_a_file_that_is_deleted_meanwhile
    log_file("1.jsonl", log_line)
    oldest = log_file("2.jsonl", log_line)
    reader = reader_of(log_folder)
    File.delete(oldest)

    assert_equal 1, reader.count
  end

  def test_skips_and_counts_what_is_no_record
    others = ["Started GET /\n", "\xFF\xFE\0oncilla\n", %({"level":"info"}\n), %({"oncilla":"yes"}\n),
              %({"oncilla":1}\n), log_line(queue_ms: "2"), log_line(idle_ms: -1), log_line(gc_ms: 1e300),
              log_line(route: [1]), log_line(time: "noon"), log_line(stall_ms: nil, app_ms: 1), log_line(cpu_ms: false),
              log_line.b.sub("notes", "\xFF".b), log_line[0, 50]]
    reader = reader_of(log_of(log_line, "\n", "\r\n", others))

    assert_equal [1, others.size], [reader.count, reader.skipped]
  end

  def test_a_line_cut_anywhere_costs_only_itself
    whole = log_line(route: "/a}")
    reader = reader_of(log_of((1..(whole.size - 2)).map { |size| "#{whole[0, size]}\n#{whole}" }))

    assert_equal [whole.size - 2] * 2, [reader.count, reader.skipped]
  end

  def test_reads_a_line_that_was_written_on_to_a_torn_one
    reader = reader_of(log_of(log_line[0, 40], log_line))

    assert_equal [1, 1], [reader.count, reader.skipped]
  end

  def test_counts_a_request_in_both_logs_once_and_equal_requests_each
    gvl = log_line * 2
    access = log_line(bytes: 5) * 3

    [[gvl, access], [access, gvl]].each do |logs|
      reader = reader_of(log_of(logs))

      assert_equal [3, 2], [reader.count, reader.duplicates]
    end
  end

  def test_says_why_there_is_nothing
    assert_refused(/no requests in .*--gvl-log/, log_folder)
    assert_refused(/no requests in standard input.*other programs: 1/m, log_of("hello\n"))
    assert_refused(/cannot read .*missing: no such file/, "#{log_folder}/missing")
    assert_refused(/format 2, and this Oncilla reads up to format 1. Upgrade/, log_of(%({"oncilla":2}\n)))
    assert_refused(/no request matches --threads 9, of 1 in/, log_of(log_line),
                   filter: Oncilla::Report::Filter.new(threads: 9))
  end

  def test_notes_newer_records_among_readable_ones
    reader = reader_of(log_of(log_line, log_line(oncilla: 2)))

    assert_equal [1, 1, 0], [reader.count, reader.newer, reader.skipped]
    assert_match(/newer format: 1. Upgrade/, reader.notes.first)
  end

  private

  def reader_of(*sources, **options) = Oncilla::Report::Reader.new(sources, **options)

  def assert_refused(pattern, source, **options)
    assert_match pattern, assert_raises(Oncilla::Error) { reader_of(source, **options).count }.message
  end
end
