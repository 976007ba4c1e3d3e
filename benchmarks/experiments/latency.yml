title: Latency against load, on Rails with three threads
rackup: ../../examples/rails/config.ru
gemfile: ../../gemfiles/peers.gemfile
workers: 1
servers:
  - { name: oncilla, threads: 3 }
  - { name: puma, threads: 3 }
paths:
  - name: mix
    mix: [/, /notes.json, /, /sleep?ms=20, /, /notes.json, /, /report?limit=10000, /, /notes.json]
concurrency: 50
rate: [40, 80, 120, 160]
repeats: 3
server_cpus: 0
load_cpus: 1
