# frozen_string_literal: true

require_relative "../base/clock"
require_relative "../listen/inherited_socket"

module Oncilla
  module Restart
    # What a server tells the program that it executes. That may be a later release of Oncilla, so a record may be
    # added but never changed. Records are words in one variable, since JSON is a gem whose version the app chooses:
    #
    #   home,L2FwcA== board,5,6,7 worker,4242,0,0 listener,dGNwOi8vMC4wLjAuMDo4MA==,8,
    #
    # @api private
    class ExecState
      VARIABLE = "_ONCILLA_HANDOVER"
      SOCKET_RECORDS = { app: "listener", metrics: "probe", control: "control" }.freeze

      # The exit status of a trial that booted. A program that merely exits gives 0.
      TRIAL_PASSED = 86

      Worker = Struct.new(:pid, :index, :slot)

      # Whether this process is only to find out if the release boots.
      attr_accessor :trial

      # When the time of the trial began to count.
      attr_reader :began

      # Whether another restart was asked for while this one could no longer change course.
      attr_accessor :again

      # The directory that restarts start in, with its symbolic links intact.
      attr_accessor :home

      # The descriptors of the shared state, the workers, and the other children, whose owners are gone.
      attr_accessor :shared_state, :workers, :inherited_pids

      # The sockets by the role of their listeners, and the rules of the control app.
      attr_accessor :sockets, :access

      # Removes the variable, so that the application's own children never see it.
      def self.take(env) = new(env.delete(VARIABLE).to_s)

      def self.peek(env) = new(env.fetch(VARIABLE, ""))

      def initialize(text = "")
        @records = text.split.map { |word| word.split(",", -1) }
        @trial = records("trial").any?
        @began = time("began")
        @again = records("again").any?
        @home = texts("home").first
        @shared_state = list("board")
        @inherited_pids = list("strays")
        @workers = records("worker").map { |fields| Worker.new(*numbers(fields.take(3))) }
        @sockets = SOCKET_RECORDS.transform_values { |kind| sockets_in(kind) }
        @access = texts("access")
      end

      def restart? = !trial && !home.nil?

      def descriptors = shared_state + sockets.values.flatten.filter_map(&:descriptor)

      # A trial learns which addresses this server holds, and can reach its workers to compare health checks.
      def for_trial
        ExecState.new("trial").tap do |state|
          state.shared_state = shared_state
          state.sockets = sockets.transform_values { |all| all.map { |each| Listen::InheritedSocket.new(each.key) } }
        end
      end

      # For a child that the application forks as it loads. By then, the other descriptors have new owners.
      def close = sockets.except(:metrics).values.flatten.filter_map(&:descriptor).each { IO.for_fd(_1).close }

      def to_s
        [*([["trial"], ["began", began]] if trial), (["again"] if again), home&.then { |path| ["home", encode(path)] },
         ["board", *shared_state], ["strays", *inherited_pids], *workers.map { |worker| ["worker", *worker.to_a] },
         *socket_records, ["access", *access.map { |field| encode(field) }]].compact.map { _1.join(",") }.join(" ")
      end

      private

      def records(kind) = @records.filter_map { |first, *fields| fields if first == kind }

      def list(kind) = numbers(records(kind).flatten)

      def time(kind) = records(kind).flatten.first&.to_f || Clock.now

      def texts(kind) = records(kind).flatten.map { |field| decode(field) }

      def sockets_in(kind)
        records(kind).map do |key, *rest|
          descriptor, index = numbers(rest)
          Listen::InheritedSocket.new(decode(key), descriptor, index)
        end
      end

      def socket_records
        SOCKET_RECORDS.flat_map do |role, kind|
          sockets.fetch(role).map { |each| [kind, encode(each.key), each.descriptor, each.index] }
        end
      end

      def numbers(fields) = fields.map { |field| Integer(field, exception: false) }

      def decode(field) = field.unpack1("m0").force_encoding(Encoding::UTF_8)

      def encode(text) = [text].pack("m0")
    end
  end
end
