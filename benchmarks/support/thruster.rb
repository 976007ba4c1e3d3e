# frozen_string_literal: true

module Bench
  # Puma behind Thruster, in the place of a Server.
  class Thruster < Server
    FOLDER = File.join(ROOT, "tmp/thruster")

    # Thruster binds every interface, so the script starts again in a network of its own, which has only loopback.
    # The block installs whatever else it needs.
    def self.isolate(arguments)
      return if Socket.getifaddrs.all? { |interface| interface.name == "lo" }

      yield
      Bundler.with_original_env do
        system("gem", "install", "--silent", "--install-dir", FOLDER, "thruster", exception: true) unless program
        exec("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh",
             RbConfig.ruby, $PROGRAM_NAME, *arguments)
      end
    end

    def self.program = Dir["#{FOLDER}/gems/thruster-*/exe/*/thrust"].max

    # With the scheme "ssl" it serves the certificate in STORAGE_PATH for TLS_DOMAIN, as if it had ordered that.
    def await_ready
      await("Puma") { log.include?("Listening on") }
      self
    end

    private

    def command(config_path, _bind, _args, rackup)
      @port, other, target = Server.free_ports(3)
      plain, secure = @scheme == "ssl" ? [other, port] : [port, other]
      ["env", "HTTP_PORT=#{plain}", "HTTPS_PORT=#{secure}", "TARGET_PORT=#{target}", "LOG_REQUESTS=false",
       "ACME_DIRECTORY=https://127.0.0.1:1/", self.class.program,
       "bundle", "exec", "puma", "-C", config_path, "-e", "production", "-b", "tcp://127.0.0.1:#{target}", rackup]
    end
  end
end
