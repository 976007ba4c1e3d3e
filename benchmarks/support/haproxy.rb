# frozen_string_literal: true

require_relative "proxy"

module Bench
  # HAProxy, checking one server's health.
  Haproxy = Struct.new(:log_path) do
    # Yields once the first check has passed.
    def self.run(upstream_port)
      config = File.read(File.join(__dir__, "haproxy.cfg"))
                   .sub("127.0.0.1:8080", "unix@front.sock").sub(":3000", ":#{upstream_port}")
      Proxy.run("haproxy -db -f proxy.conf", config:, ready: /succeeded/) { |_, dir| yield new("#{dir}/proxy.log") }
    end

    def in_rotation? = File.read(log_path).scan(/Server \S+ is (UP|DOWN)/).last != ["DOWN"]
  end
end
