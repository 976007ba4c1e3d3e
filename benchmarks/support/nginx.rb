# frozen_string_literal: true

require "json"
require "socket"

require_relative "proxy"

module Bench
  # nginx on a free loopback port in front of one server. It keeps upstream connections alive and never retries,
  # so whatever the server drops reaches the client as an error.
  module Nginx
    UPSTREAM_SECONDS = 60
    COMMAND = 'nginx -p "$(pwd)" -c proxy.conf'
    READY = /start worker process \d/
    TEMPORARY_PATHS = %w[client_body proxy fastcgi uwsgi scgi].map { |kind| "#{kind}_temp_path #{kind};" }.join(" ")

    # One line of the access log. `token` is the request's X-Token header, or empty.
    Request = Struct.new(:verb, :token, :status, :seconds, keyword_init: true)

    # Yields the port. Then lets every request in flight finish, and returns all the Requests.
    def self.run(upstream_port)
      port, = Server.free_ports(1)
      Proxy.run(COMMAND, config: config(port, upstream_port), ready: READY) do |nginx, dir|
        yield port
        Process.kill("QUIT", nginx.pid)
        nginx.ends_within?(UPSTREAM_SECONDS + 10) or raise Error,
                                                           "nginx could not finish its requests, and #{nginx.fate}"
        requests(dir)
      end
    end

    # Yields the URL of one worker that serves this folder's files, tuned for that, with their .gz forms as they are.
    def self.serve(folder, cpus:)
      port, = Server.free_ports(1)
      config = <<~NGINX
        daemon off; user root; pid nginx.pid; error_log stderr notice;
        events { worker_connections 4096; }
        http {
          #{TEMPORARY_PATHS}
          access_log off; sendfile on; tcp_nopush on; gzip_static on; open_file_cache max=100;
          keepalive_requests 1000000000;
          server { listen 127.0.0.1:#{port}; root #{folder}; expires 1y; }
        }
      NGINX
      Proxy.run(%(taskset -c #{cpus} #{COMMAND}), config:, ready: READY) { yield "http://127.0.0.1:#{port}" }
    end

    def self.requests(dir)
      causes = File.read("#{dir}/proxy.log").scrub.scan(/\[(?:error|crit|alert|emerg)\] \S+ (?:\*\d+ )?([^,\n]+)/)
      causes.flatten.tally.each { |cause, count| warn "nginx, #{count} times: #{cause}" }
      File.foreach("#{dir}/access.log").map { |line| Request.new(**JSON.parse(line, symbolize_names: true)) }
    end

    def self.config(port, upstream_port)
      <<~NGINX
        daemon off;
        pid nginx.pid;
        error_log stderr notice;
        events { worker_connections 4096; }
        http {
          #{TEMPORARY_PATHS}
          log_format requests escape=json
            '{"verb":"$request_method","token":"$http_x_token","status":"$status","seconds":$request_time}';
          access_log access.log requests;
          keepalive_requests 1000000000;
          upstream app {
            server 127.0.0.1:#{upstream_port} max_fails=0;
            keepalive 1024;
          }
          server {
            listen 127.0.0.1:#{port};
            location / {
              proxy_pass http://app;
              proxy_http_version 1.1;
              proxy_set_header Connection "";
              proxy_set_header Host $http_host;
              proxy_next_upstream off;
              proxy_max_temp_file_size 0;
              proxy_read_timeout #{UPSTREAM_SECONDS}s;
              # A request that hangs must end as a 504, even if the load has stopped by then.
              proxy_ignore_client_abort on;
            }
          }
        }
      NGINX
    end
    private_class_method :requests, :config
  end
end
