# frozen_string_literal: true

require "etc"
require "oncilla/bench/machine"
require "terminal-table"

require_relative "target"

module Bench
  # A table of results against their targets, with all that a reader needs to repeat them.
  class Report
    def initialize(title, flags, peer: "puma")
      @peer = peer
      @title = title
      @flags = flags
      @rows = []
    end

    # `samples` is what Samples.interleave returns for Server::NAMES, less Puma where it lacks the feature.
    # A row with no target is there to explain the others.
    def add(label, samples, target = nil)
      oncilla = samples.fetch("oncilla")
      peer = samples[@peer]
      ratio = peer&.median&.positive? ? format("%.2f", oncilla.median / peer.median) : "-"
      verdict = target && (target.met?(oncilla, peer) ? "met" : "MISSED")
      @rows << [label, summary(oncilla), summary(peer), ratio, target.to_s, verdict]
      self
    end

    def met? = @rows.none? { |row| row.last == "MISSED" }

    def to_s
      headings = ["Median (range)", "Oncilla", @peer.capitalize, "Ratio", "Target", "Verdict"]
      table = Terminal::Table.new(headings:, rows: @rows, style: { border: :markdown })
      [@title, "", table, "", "Flags:    #{flags}", "Software: #{software}", "Hardware: #{hardware}"].join("\n")
    end

    private

    def summary(samples)
      return "-" unless samples
      return number(samples.min) if samples.values.one?

      "#{number(samples.median)} (#{number(samples.min)} to #{number(samples.max)})"
    end

    def number(value)
      return value.round.to_s.gsub(/(?<=\d)(?=(\d{3})+\z)/, ",") if value.abs >= 100 || value == value.round

      format(value.abs < 10 ? "%.2f" : "%.1f", value)
    end

    def flags = @flags.to_h.map { |name, value| "--#{name.to_s.tr("_", "-")} #{value}" }.join(" ")

    def software
      servers = Server::NAMES.map { |name| "#{name.capitalize} #{Gem.loaded_specs.fetch(name).version}" }
      ruby = IO.popen({ "RUBY_YJIT_ENABLE" => "1" }, [RbConfig.ruby, "-e", "print RUBY_DESCRIPTION"], &:read)
      [*servers, ruby, Etc.uname.values_at(:sysname, :release).join(" ")].join(", ")
    end

    def hardware
      model, processors, bytes = Oncilla::Bench::Machine.to_h.values_at(:model, :processors, :memory_bytes)
      "#{model || Etc.uname[:machine]}, #{processors} CPUs, #{bytes.fdiv(1 << 30).round} GiB"
    end
  end
end
