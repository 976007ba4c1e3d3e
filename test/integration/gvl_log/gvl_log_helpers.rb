# frozen_string_literal: true

require "json"

require_relative "../overload/overload_helpers"

# For tests that read a server's GVL log.
module GvlLogHelpers
  include OverloadHelpers

  private

  def settings = super.merge(gvl_log: "log/gvl")

  def folder = server.path("log/gvl")

  def files = Dir.glob("#{folder}/*.jsonl")

  # The whole lines so far. A file can be removed while it is read.
  def lines
    files.flat_map do |file|
      File.readlines(file).grep(/\}\n\z/)
    rescue Errno::ENOENT
      []
    end
  end

  def records = lines.map { |line| JSON.parse(line) }

  def await_record(route) = server.await("a record of #{route}") { records.find { _1["route"] == route } }

  def final_records = stop && records

  def ask(count, target = "/") = connect.then { |client| Array.new(count) { client.get(target).status }.tally }
end
