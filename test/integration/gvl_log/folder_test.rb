# frozen_string_literal: true

require "test_helper"
require_relative "gvl_log_helpers"

# The GVL log's folder keeps within its limit, and its troubles never stop the serving.
class GvlFolderTest < ServerTest
  include GvlLogHelpers

  parallelize_me!

  LIMIT = 256 * KIB
  REFUSAL = %r{config/oncilla\.rb:\d+: cannot write to config\.ru/gvl: a file is in its way\. Choose a directory}

  # A limit on the size of files makes writes fail as a full disk does, also in the middle of a line.
  FULL_DISK = <<~RUBY
    use(Struct.new(:app) do
      def call(env)
        hard = Process.getrlimit(:FSIZE).last
        { "/hello/fill" => 2000, "/hello/free" => hard }[env["PATH_INFO"]]&.then { Process.setrlimit(:FSIZE, _1, hard) }
        app.call(env)
      end
    end)
  RUBY

  def test_workers_and_their_successors_share_one_limit_and_remove_only_their_own_kind_of_file
    serve(workers: 2, gvl_log_limit: LIMIT)
    server.write("log/gvl/notes.txt", "mine")
    amid("/", clients: 4) do
      await_turnover
      server.signal("USR2")
      server.await_log("Restarted", timeout: 60)
      await_turnover
    end
    get("/hello/last")

    assert_includes final_records.map { _1["route"] }, "/hello/last"
    assert_includes((LIMIT / 2)..LIMIT, files.sum { File.size(_1) })
    assert_equal "mine", File.read("#{folder}/notes.txt")
  end

  def test_below_the_limit_a_restart_under_load_loses_no_record
    serve(workers: 2)
    answers = amid("/nap?ms=1", clients: 4) do
      server.signal("USR2")
      server.await_log("Restarted", timeout: 60)
    end

    assert_equal answers, final_records.map { _1["status"] }.tally
    assert_equal [[0, 2], [1, 2]], records.map { _1.values_at("worker", "workers") }.uniq.sort
  end

  def test_a_full_disk_drops_and_counts_records_until_there_is_room_again
    serve(prelude: FULL_DISK)
    get("/hello/fill")

    assert_equal({ 200 => 49 }, ask(49))
    server.await("each record to be written or counted") { lines.size + metrics["log_lines_dropped_total"] == 50 }

    assert_operator metrics["log_lines_dropped_total"], :>, 40
    get("/hello/free")

    assert_equal 200, await_record("/hello/free")["status"]
  end

  def test_a_removed_folder_is_made_again_with_those_above_it
    get("/hello/before")
    await_record("/hello/before")
    FileUtils.rm_rf(server.path("log"))
    get("/hello/after")

    assert_equal(["/hello/after"], final_records.map { _1["route"] })
  end

  def test_records_are_counted_while_the_folder_cannot_be_made_again
    FileUtils.rm_rf(folder)
    server.write("log/gvl", "in the way")

    assert_equal({ 200 => 5 }, ask(5))
    assert_metrics("log_lines_dropped_total" => 5)
  end

  def test_a_folder_that_cannot_be_written_stops_the_boot_with_one_message
    [0, 2].each do |workers|
      launch(workers:, gvl_log: "config.ru/gvl")

      assert_equal 1, server.await_exit.exitstatus
      assert_equal 1, server.stderr.scan(REFUSAL).size, server.report
      refute_match(/\.rb:\d+:in /, server.log)
    end
  end

  def test_a_restart_to_such_a_folder_fails_in_its_trial
    server.write(config_file, server_options(gvl_log: "config.ru/gvl").dig(:files, config_file))
    server.signal("USR2")
    server.await_log("The old release keeps serving", timeout: 60)

    assert_match REFUSAL, server.stderr
    assert_serving
  end

  private

  # Waits until every file that is there has made way for newer ones.
  def await_turnover
    old = server.await("a file") { files.then { _1 if _1.any? } }
    server.await("the old files to go", timeout: 60) { !files.intersect?(old) }
  end
end
