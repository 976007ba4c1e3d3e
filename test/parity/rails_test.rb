# frozen_string_literal: true

require_relative "parity_case"

# What a client gets from a Rails app, on each supported version.
class RailsParityTest < ParityCase
  parallelize_me!

  VERSIONS = {
    "7.1" => bundles("railties" => "7.1.6", "rack" => "3.2.9"),
    "7.1 on Rack 2" => bundles("railties" => "7.1.6", "rack" => "2.2.25"),
    "7.2" => bundles("railties" => "7.2.4", "rack" => "3.2.9"),
    "8.1" => bundles("railties" => "8.1.4.1", "rack" => "3.2.9")
  }.freeze
  RACKUP = "require #{File.join(__dir__, "apps/rails_app").dump}\nrun Shop\n".freeze
  UPLOAD = %(--x\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\none\r\n--x--\r\n)

  def self.post(body, type, **headers) = ["POST", "/details", { body:, headers: { "Content-Type" => type, **headers } }]

  CASES = {
    **%w[hello biscuits download data scratch export buffered_export events rows page report.bin]
          .to_h { [_1, [200, "GET", "/#{_1}"]] },
    **%w[download export].to_h { ["HEAD of #{_1}", [200, "HEAD", "/#{_1}"]] },
    **%w[export events].to_h { ["#{_1} for HTTP/1.0", [200, "GET", "/#{_1}", { version: "1.0" }]] },
    "no content" => [204, "GET", "/nothing"],
    "range" => [206, "GET", "/report.bin", { headers: { "Range" => "bytes=10-19" } }],
    "redirect" => [302, "GET", "/redirect", { headers: { "X-Forwarded-Proto" => "https" } }],
    "not modified" => [304, "GET", "/cached", { headers: { "If-Modified-Since" => "Thu, 01 Jan 1970 00:00:00 GMT" } }],
    "not found" => [404, "GET", "/missing"],
    "failure" => [500, "GET", "/failure"],
    "proxied" => [200, "GET", "/details?a=%C3%A9", { headers: { "X-Forwarded-For" => "192.0.2.1" } }],
    "JSON" => [200, *post('{"a":[1]}', "application/json")],
    "upload" => [200, *post(UPLOAD, "multipart/form-data; boundary=x")],
    "chunked form" => [200, *post("3\r\na=1\r\n0\r\n\r\n", "application/x-www-form-urlencoded",
                                  "Content-Length" => nil, "Transfer-Encoding" => "chunked")]
  }.freeze

  VERSIONS.to_a.product(CASES.to_a).each do |(version, bundles), (name, (status, method, target, options))|
    compare("Rails #{version} #{name}", status:) do |side|
      observer(shared(side, bundles:, rackup: RACKUP)).exchange(RawClient.request(method, target, **options.to_h))
    end
  end
end
