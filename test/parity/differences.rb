# frozen_string_literal: true

# Every difference from Puma that the suite accepts. Each is a row of the table in docs/from-puma.md, with the cases
# that show it, and what Oncilla gives in each.
module Differences
  RAILS_HEADS = ["7.1", "7.1 on Rack 2", "7.2", "8.1"].product(%w[download export])
                                                      .map { |version, page| "Rails #{version} HEAD of #{page}" }.freeze
  CHUNKED = { "content-length" => nil, "transfer-encoding" => ["chunked"] }.freeze

  LIST = {
    "An error's page" => {
      "an error page in production" => { "content-type" => ["text/plain; charset=utf-8"], "content-length" => ["22"],
                                         "x-content-type-options" => ["nosniff"], body: "Internal Server Error\n" },
      "an error page in test" => { backtrace: false },
      "an error page in development behind a proxy" => { backtrace: false }
    },
    "An error while the response is sent" => {
      "error after the first piece" => { body: :cut },
      "error before the first piece" => { reusable: true },
      "no response" => { reusable: true }
    },
    "HEAD, with a body that middleware has emptied" => RAILS_HEADS.to_h { [_1, { "content-length" => nil }] },
    "A file whose size is not its length" => {
      "seeked File without a length" => { "content-length" => ["60"],
                                          body: ".......40\n.......50\n.......60\n.......70\n.......80\n.......90\n" },
      "empty to_path" => CHUNKED
    },
    "A `call` body" => {
      "call" => { "transfer-encoding" => ["chunked"], reusable: true },
      "call with a length" => { reusable: true }
    },
    "`connection: close` from the app" => { "connection close" => { reusable: false } },
    "A header whose value is `[]`" => { "header with an empty array" => { "a" => nil } },
    "Several `Cookie` lines" => { "repeated cookies" => { "HTTP_COOKIE" => '"a=1; b=2"' } },
    "A `Content_Type` header" => { "headers named like variables" => { "HTTP_CONTENT_TYPE" => nil } },
    "A target with a host" => {
      "absolute target of another host" => { "HTTP_HOST" => '"other.test:81"', "SERVER_NAME" => '"other.test"',
                                             "SERVER_PORT" => '"81"' }
    },
    "An empty host, port or path, or a length such as `003`" => {
      "empty host" => { "HTTP_HOST" => nil, "SERVER_NAME" => '"localhost"' },
      "host with an empty port" => { "SERVER_PORT" => '"80"' },
      "absolute target without a path" => { "REQUEST_PATH" => '"/"', "PATH_INFO" => '"/"' },
      "length with zeros" => { "CONTENT_LENGTH" => '"3"' }
    },
    "A transfer coding other than `chunked`" => {
      "gzip under chunks" => { status: 501 },
      "unknown coding" => { status: 400 }
    },
    "An uncommon method, or a target with bare UTF-8 or punctuation" =>
      ["PROPFIND", "UTF-8 in a target", "characters that browsers leave bare", "quotes and angles in a query"]
      .to_h { [_1, { status: 200 }] }
  }.freeze

  def self.of(name) = LIST.values.filter_map { _1[name] }.reduce({}, :merge)
end
