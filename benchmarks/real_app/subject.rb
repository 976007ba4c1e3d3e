# frozen_string_literal: true

module Bench
  module RealApp
    # A server to measure: Puma or Oncilla, with a thread setting and the checkout that its bundle takes Oncilla from.
    Subject = Struct.new(:server, :threads, :checkout) do
      def self.pumas = [3, 5].map { |threads| new("puma", threads, ROOT) }

      def puma? = server == "puma"

      def own? = !puma? && checkout == ROOT

      def config = threads == :auto ? "threads :auto" : "threads #{threads}, #{threads}"

      # Rails' default, unless the threads may outnumber it.
      def pool = threads == :auto ? 32 : 5

      def to_s = "#{server} -t #{threads}#{" (other)" unless checkout == ROOT}"
    end
  end
end
