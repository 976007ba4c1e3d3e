# frozen_string_literal: true

require_relative "apps/responses"
require_relative "parity_case"

# Each kind of response: what the client gets, and which of the app's callbacks then run.
class ResponseParityTest < ParityCase
  parallelize_me!

  CONFIG = "early_hints true\nlowlevel_error_handler { [500, {}, ['sorry']] }"
  STATUSES = {
    "upgrade by hijack" => 101, "upgrade by call" => 101, "204" => 204, "204 with a length" => 204, "205" => 205,
    "range of a File" => 206, "304" => 304, "304 with a length" => 304, "unknown status" => 599, "error" => 500,
    "error that is no StandardError" => 500, "exit" => 500, "throw" => 500, "no response" => 500,
    "error before the first piece" => 500
  }.freeze
  # Puma would leave a client that keeps its connection waiting for the rest, or with bytes to spare.
  CLOSING = ["seeked File without a length", "body shorter than its length", "body longer than its length"].freeze
  KINDS = ["array", "each", "each with a length", "to_ary", "to_path", "File", "204", "error"].freeze
  FORMS = {
    "HEAD" => ["HEAD", {}],
    "HTTP/1.0" => ["GET", { version: "1.0" }],
    "HTTP/1.0 keep-alive" => ["GET", { version: "1.0", headers: { "Connection" => "keep-alive" } }]
  }.freeze

  RESPONSES.each_key do |name|
    headers = { "Connection" => ("close" if CLOSING.include?(name)) }
    compare(name, status: STATUSES.fetch(name, 200)) { |side| observe(side, name, "POST", body: "payload", headers:) }
  end

  KINDS.product(FORMS.to_a).each do |name, (form, (method, options))|
    compare("#{name} for #{form}", status: STATUSES.fetch(name, 200)) { |side| observe(side, name, method, **options) }
  end

  private

  def observe(side, response, method, **options)
    server = shared(side, config: CONFIG)
    target = "/respond?#{URI.encode_www_form(response:, tag: name)}"
    observer(server).exchange(RawClient.request(method, target, **options))
                    .merge(events: JSON.parse(server.await_log(/^#{Regexp.escape(name)}: (.*)/)[1]))
  end
end
