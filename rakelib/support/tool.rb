# frozen_string_literal: true

# A program that Debian does not package.
module Tool
  def self.path(name)
    IO.popen(["bin/support/install-tool", name], &:read).chomp.tap { abort "Could not install #{name}" if _1.empty? }
  end

  def self.put_on_path(name) = ENV["PATH"] = "#{ENV.fetch("PATH")}:#{File.dirname(path(name))}"
end
