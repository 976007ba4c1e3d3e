# frozen_string_literal: true

module Bench
  # Itsi or Falcon with one worker over TLS, in the place of a Server. `args` are Itsi's certificate and key.
  class H2Peer < Server
    GEMFILE = File.join(ROOT, "gemfiles/peers.gemfile")

    def await_ready
      await("a listener") { system("curl", "-ksfo", File::NULL, "--noproxy", "*", url) }
      self
    end

    private

    def command(_config_path, _bind, args, rackup)
      @port, = Server.free_ports(1)
      ["bundle", "exec", *if name == "itsi"
                            %W[itsi -b #{url("")}?cert=#{args[0]}&key=#{args[1]} -w 1 -t 1 -C itsi.rb]
                          else
                            %W[falcon serve --bind #{url("")} --count 1 --config #{rackup}]
                          end]
    end
  end
end
