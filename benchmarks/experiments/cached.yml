title: A cached response on one core, beside Bun's handler
rackup: ../apps/cached.ru
gemfile: ../../gemfiles/peers.gemfile
workers: 1
servers:
  - { name: oncilla, config: response_cache true }
  - { name: bun, command: bun hello.js, version_command: bun --version }
concurrency: 100
repeats: 5
server_cpus: 0
load_cpus: 1
