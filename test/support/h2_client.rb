# frozen_string_literal: true

require_relative "raw_client"

# An HTTP/2 connection that sends exactly the frames it is given. Of a response's head it reads only the status.
class H2Client < RawClient
  TYPES = %i[data headers priority reset settings push ping goaway window continuation].freeze
  ERRORS = %i[none protocol internal flow timeout closed size refused cancel compression connect calm security
              http1].freeze
  END_STREAM = ACK = 1
  END_HEADERS = 4
  LARGEST_ID = (1 << 31) - 1
  # RFC 7541, appendices A and B.
  INDEXED_STATUSES = { 8 => 200, 9 => 204, 10 => 206, 11 => 304, 12 => 400, 13 => 404, 14 => 500 }.freeze
  DIGITS = %w[00000 00001 00010 011001 011010 011011 011100 011101 011110 011111].freeze

  Frame = Struct.new(:type, :flags, :id, :payload)
  # `ending` is :complete, or the error of a reset.
  Answer = Struct.new(:statuses, :body, :ending) { def status = statuses.last }

  # Pairs of the last stream and the error.
  attr_reader :goaways

  def initialize(address, window: 1 << 30, **options)
    super(address, **options)
    @answers = Hash.new { |all, id| all[id] = Answer.new([], "".b) }
    @goaways = []
    @id = -1
    write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".b + H2Client.frame(:settings, 0, [1, 0, 4, window].pack("nNnN")))
    send_frame(:window, 0, [1 << 30].pack("N"))
  end

  def self.frame(type, id, payload = "", flags = 0)
    [(payload.bytesize << 8) | TYPES.index(type), flags, id].pack("NCN") + payload.b
  end

  # As literals, without indexing or Huffman codes.
  def self.block(fields) = fields.map { |name, value| "\0".b + text(name) + text(value) }.join

  def self.text(string)
    size = string.bytesize
    return [size].pack("C") + string.b if size < 127

    *low, last = (size - 127).digits(128)
    [127, *low.map { _1 | 128 }, last].pack("C*") + string.b
  end

  def self.fields(path, verb = "GET")
    [[":method", verb], [":scheme", "http"], [":path", path], [":authority", "localhost"]]
  end

  def send_frame(...) = write(H2Client.frame(...))

  def next_id = @id += 2

  # Opens a stream, and returns its id. `more` is further HPACK.
  def start(path, verb: "GET", fields: [], open: false, more: "")
    first, *rest = (H2Client.block(H2Client.fields(path, verb) + fields.to_a) + more.b).scan(/.{1,16384}/mn)
    send_frame(:headers, next_id, first, (open ? 0 : END_STREAM) | (rest.empty? ? END_HEADERS : 0))
    rest.each_with_index { |part, i| send_frame(:continuation, @id, part, i == rest.size - 1 ? END_HEADERS : 0) }
    @id
  end

  def get(...) = answer(start(...))

  def reset(id) = send_frame(:reset, id, [ERRORS.index(:cancel)].pack("N"))

  # Reads until the stream has ended, or until the block accepts what it has so far.
  def answer(id)
    next_frame until block_given? ? yield(@answers[id]) : @answers[id].ending
    @answers[id]
  end

  def await(type) = Enumerator.produce { next_frame }.find { |frame| frame.type == type }

  # Returns once the server has acted on all that has been sent.
  def sync = tap { send_frame(:ping, 0, "in step.").await(:ping) }

  def await_goaway = await(:goaway) && goaways.last

  private

  def next_frame
    word, flags, id = read(9).unpack("NCN")
    Frame.new(TYPES.fetch(word & 255), flags, id, read(word >> 8)).tap { |frame| note(frame, @answers[id]) }
  end

  def note(frame, answer)
    case frame.type
    when :data then answer.body << frame.payload
    when :headers then answer.statuses << status_in(frame.payload.sub(/\A\x20/n, ""))
    when :reset then answer.ending ||= ERRORS.fetch(frame.payload.unpack1("N"))
    when :goaway then goaways << frame.payload.unpack("NN").then { |last, error| [last, ERRORS.fetch(error)] }
    end
    answer.ending = :complete if %i[data headers].include?(frame.type) && frame.flags.anybits?(END_STREAM)
  end

  def status_in(block)
    return INDEXED_STATUSES.fetch(block.ord - 128) if block.ord > 128
    return Integer(block[2, 3]) if block.getbyte(1) < 128

    block[2, 3].unpack1("B*").scan(Regexp.union(DIGITS)).first(3).map { DIGITS.index(_1) }.join.to_i
  end
end
