# frozen_string_literal: true

require "oncilla"
require "oncilla/cluster/supervisor"
require "stringio"

# A supervisor with a clock that stands still and workers that do only what a test tells them.
class FakeCluster
  Status = Struct.new(:exitstatus, :termsig) do
    def success? = exitstatus&.zero?
  end

  # A worker, with the interface of Cluster::WorkerHandle.
  class Child
    attr_reader :index, :pid, :status, :signals
    attr_accessor :phase, :since_check_in, :memory, :overdue

    def initialize(index, pid, phase = :booting)
      @index = index
      @pid = pid
      @phase = phase
      @since_check_in = 0.0
      @signals = []
      @memory = 50 << 20
      @overdue = 0
    end

    def ended? = !status.nil?

    def never_served? = phase == :booting

    def retire = signals << :retire

    def kill = signals << :kill

    def finish(code = 0) = @status = Status.new(code, nil)

    def die = @status = Status.new(nil, 9)

    def template = nil

    def wanted? = !ended? && signals.empty?
  end

  attr_reader :supervisor, :children, :closed_indexes, :reaped, :milestones, :indexes, :counted
  attr_accessor :now, :refusing, :room

  def initialize(**options)
    flags = Oncilla::Config::Layer.new
    options.each { |name, value| flags.set(name, value, source: "the test") }
    @output = StringIO.new
    @now = 0.0
    @children, @closed_indexes, @reaped, @milestones, @indexes, @counted = Array.new(6) { [] }
    @room = Float::INFINITY
    @supervisor = Oncilla::Cluster::Supervisor.new(self, settings: Oncilla::Config.load(files: [], env: {}, flags:),
                                                         log: Oncilla::Log.new(out: @output, err: @output), clock: self)
  end

  def spawn(index, **)
    raise Errno::ENOMEM if refusing

    @indexes |= [index]
    Child.new(index, 100 + children.size).tap { |child| children << child }
  end

  def close_index(index) = closed_indexes << indexes.delete(index)

  def empty_sockets = nil

  def room_for?(bytes) = bytes <= room

  def count_replacement(cause) = counted << cause

  def reap(child) = reaped << child

  def step = supervisor.step&.then { |milestone| milestones << milestone }

  # Time passes in short steps, as it does for a master that is running.
  def pass(seconds)
    (seconds * 4).round.times do
      @now += 0.25
      step
    end
  end

  def wanted(phase) = children.select { |child| child.wanted? && child.phase == phase }

  def leaving = children.reject(&:wanted?).reject(&:ended?)

  # Lets every worker do as it was told, until nothing is left to do.
  def settle
    100.times do
      wanted(:booting).each { |child| child.phase = :serving }
      leaving.each(&:finish)
      step
      break if supervisor.settled? || supervisor.state == :stopped
    end
    self
  end

  def log = @output.string
end
