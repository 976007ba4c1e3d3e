# frozen_string_literal: true

module Oncilla
  module Restart
    # What a server tells the program that it executes: its listeners, scoreboard and workers.
    # That may be a later release of Oncilla, so a field may be added but never changed.
    #
    # It is one line of words in a variable, since JSON is a gem whose version the application chooses.
    # @api private
    class ExecState
      VARIABLE = "_ONCILLA_HANDOVER"

      # The exit status of a trial that booted. A program that merely exits gives 0.
      TRIAL_PASSED = 86

      # The index is that of the worker whose own socket it is. A trial gets no descriptor.
      Listener = Struct.new(:key, :descriptor, :index)
      Worker = Struct.new(:pid, :index, :slot)

      attr_reader :listeners, :probes, :shared_state, :workers, :inherited_pids, :home

      # The control app's sockets, and the `to_exec_state` of its Control::Access.
      attr_reader :controls, :access

      # Removes the variable, so that the application's own children never see it.
      def self.take(env) = parse(env.delete(VARIABLE).to_s)

      def self.peek(env) = parse(env.fetch(VARIABLE, ""))

      def self.parse(text)
        new(trial: records(text, "trial").any?, again: records(text, "again").any?,
            shared_state: list(text, "board"), inherited_pids: list(text, "strays"),
            home: records(text, "home").map { |path, *| decode(path) }.first,
            workers: records(text, "worker").map { |fields| Worker.new(*numbers(fields.take(3))) },
            listeners: sockets(text, "listener"), probes: sockets(text, "probe"), controls: sockets(text, "control"),
            access: records(text, "access").flatten.map { |field| decode(field) })
      end

      def self.sockets(text, kind)
        records(text, kind).map { |key, *rest| Listener.new(decode(key), *numbers(rest.take(2))) }
      end

      def self.records(text, kind)
        text.split.map { |word| word.split(",", -1) }.filter_map { |first, *fields| fields if first == kind }
      end

      def self.list(text, kind) = numbers(records(text, kind).flatten)

      def self.decode(field) = field.unpack1("m0").force_encoding(Encoding::UTF_8)

      def self.numbers(fields) = fields.map { |field| Integer(field, exception: false) }

      private_class_method :sockets, :records, :list, :decode, :numbers

      # The home is the directory that restarts start in, with its symbolic links intact.
      # The inherited_pids are the pids of children whose owners ended with the former program.
      def initialize(trial: false, again: false, home: nil, listeners: [], probes: [], shared_state: [], workers: [],
                     inherited_pids: [], controls: [], access: [])
        @trial = trial
        @again = again
        @home = home
        @listeners = listeners
        @probes = probes
        @shared_state = shared_state
        @workers = workers
        @inherited_pids = inherited_pids
        @controls = controls
        @access = access
      end

      # Whether this process is only to find out if the release boots.
      def trial? = @trial

      def restart? = !trial? && !home.nil?

      # Whether another restart was asked for while this one could no longer change course.
      def again? = @again

      def descriptors = shared_state + (listeners + probes + controls).filter_map(&:descriptor)

      # For a child that the application forks as it loads. By then, the other descriptors have new owners.
      def close = (listeners + controls).filter_map(&:descriptor).each { |number| IO.for_fd(number).close }

      def to_s
        [(["trial"] if trial?), (["again"] if again?),
         home&.then { |path| ["home", encode(path)] }, ["board", *shared_state], ["strays", *inherited_pids],
         *workers.map { |worker| ["worker", *worker.to_a] },
         *socket_records("listener", listeners), *socket_records("probe", probes),
         *socket_records("control", controls), ["access", *access.map { |field| encode(field) }]]
          .compact.map { |record| record.join(",") }.join(" ")
      end

      private

      def socket_records(kind, sockets) = sockets.map { |each| [kind, encode(each.key), each.descriptor, each.index] }

      def encode(text) = [text].pack("m0")
    end
  end
end
