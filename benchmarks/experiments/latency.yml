title: Latency against load, on Rails with three threads
rackup: ../../examples/rails/config.ru
gemfile: ../../gemfiles/peers.gemfile
workers: 1
servers:
  - { name: oncilla, threads: 3 }
  - { name: puma, threads: 3 }
paths:
  - name: Pages, waits and one report in 25
    mix: [/, /notes.json, /, /sleep?ms=20, /, /notes.json, /, /notes.json, /, /sleep?ms=20, /, /notes.json,
          /, /notes.json, /, /sleep?ms=20, /, /notes.json, /, /notes.json, /, /sleep?ms=20, /, /notes.json,
          /report?limit=100000]
concurrency: 50
rate: [25, 50, 75, 100]
repeats: 3
server_cpus: 0
load_cpus: 1
