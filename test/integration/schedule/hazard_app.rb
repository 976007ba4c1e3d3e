# frozen_string_literal: true

require "net/http"
require "timeout"
require "zlib"

require_relative "schedule_app"

# What apps do that a scheduler could trip over.
class HazardApp < ScheduleApp
  class Interruption < StandardError
  end

  TIMING_AT_BOOT = Oncilla.timing
  FINALIZER = proc { Computation.new.run(0.0001) }
  MODULUS = (1 << 4096) - 1

  # Computes until an exception or a kill ends that.
  def interruptible
    params["masked"] ? Thread.handle_interrupt(Interruption => :never) { noted { work } } : noted { work }
    text("finished")
  rescue Interruption
    text("interrupted")
  ensure
    note "#{name} cleans up"
  end

  def interrupt
    look.tap { params["how"] == "raise" ? target.thread.raise(Interruption) : target.thread.public_send(params["how"]) }
  end

  def time_out
    Timeout.timeout(number("after_ms") / 1000.0, announced_error) { noted { work } }
    text("finished")
  rescue Interruption
    text("timed out")
  end

  def stop_on_signal
    Signal.trap("ALRM") { target.stop }
    look
  end

  # Computes in a rescue clause, and answers with what Ruby then holds to be the current exception.
  def rescuing
    raise Interruption, "the app's own"
  rescue Interruption
    noted { work }
    text($!.message) # rubocop:disable Style/SpecialGlobalVars
  end

  def in_thread = json(Thread.new { noted { work } && computation.steps }.value)

  def in_background = json(Thread.new { noted { work } }.alive?)

  # Switches between short-lived fibers until stopped.
  def in_fibers
    noted { Fiber.new { computation.run(0.001) }.resume until computation.stopped? }
    json(Oncilla.timing.to_h)
  end

  def in_ractors
    Warning[:experimental] = false
    ractors = Array.new(2) { Ractor.new { Thread.new { (1..300_000).inject { |sum, n| sum + n } }.value } }
    noted { work }
    json(ractors.map { |ractor| ractor.respond_to?(:value) ? ractor.value : ractor.take })
  end

  # The child inherits a request that is long, and others that want the GVL but have no thread there.
  def forking
    noted { work }
    child = fork do
      thread = Thread.new { Computation.new.run(0.03) }
      Computation.new.run(0.03)
      thread.join
      exit!(7)
    end
    json(Process.wait2(child).last.exitstatus)
  end

  def call_self
    depth = number("depth")
    return hello if depth.zero?

    work
    text("#{depth} #{Net::HTTP.get(URI("http://127.0.0.1:#{number("port")}/call_self?#{deeper(depth)}"))}")
  end

  # One call into C that keeps the GVL for `ms` and checks no interrupts.
  def in_c
    rounds = rounds_per_second * seconds
    noted { 3.pow((1 << rounds.ceil) - 1, MODULUS) }
    hello
  end

  # Gives up the GVL for an instant, again and again.
  def logging
    File.open(File::NULL, "w") do |log|
      noted { number("lines").times { computation.run(0.001) || log.syswrite("line\n") } }
    end
    hello
  end

  # Computes without the GVL.
  def deflate
    bytes = payload(4 * 1024 * 1024)
    json(spent { Zlib.deflate(bytes) })
  end

  def collect_garbage = json(spent { noted { number("times").times { GC.start } } })

  # Computes and waits by turns, with finalizers to run, which Ruby also does in a postponed job.
  def churn
    queue = Queue.new
    number("rounds").times do |round|
      ObjectSpace.define_finalizer(Object.new, FINALIZER)
      computation.run(0.0005)
      producer = Thread.new { LOCKS["mutex"].synchronize { queue << round } }
      raise "lost round #{round}" unless queue.pop == round && producer.join
    end
    hello
  end

  # Spends its time in finalizers, and answers with the number of native threads that it was seen on.
  def finalize
    natives = Array.new(number("rounds")) do
      100.times { ObjectSpace.define_finalizer(Object.new, FINALIZER) }
      GC.start(full_mark: false)
      Thread.current.native_thread_id
    end
    json(natives.uniq.size)
  end

  def timing_facts
    timing = Oncilla.timing
    json(frozen: timing.frozen?, members: timing.members, at_boot: TIMING_AT_BOOT,
         in_thread: Thread.new { Oncilla.timing }.value, in_fiber: Fiber.new { Oncilla.timing }.resume&.members)
  end

  def timing_in_body = [200, {}, streamed { |out| work || (out << JSON.generate(Oncilla.timing.to_h)) }]

  private

  def deeper(depth) = URI.encode_www_form(params.merge("depth" => depth - 1))

  def rounds_per_second
    before = Computation.cpu_time
    3.pow((1 << 1000) - 1, MODULUS)
    1000 / (Computation.cpu_time - before)
  end

  # Timeout builds its error on its own thread, just before raising it in ours.
  def announced_error
    announce = -> { note "#{name} expires #{computation.aside? ? "aside" : "running"}" }
    Class.new(Interruption) { define_singleton_method(:exception) { |*args| announce.call && new(*args) } }
  end

  # How much each figure of the timing grew during the block.
  def spent
    before = Oncilla.timing
    yield
    Oncilla.timing.to_h.to_h { |figure, value| [figure, value && (value - before[figure])] }
  end
end

APP = HazardApp
