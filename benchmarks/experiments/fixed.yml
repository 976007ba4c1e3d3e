title: Small responses on one core, beside servers in other languages
rackup: ../apps/small.ru
gemfile: ../../gemfiles/peers.gemfile
workers: 1
servers:
  - oncilla
  - { name: puma, threads: 5 }
  - { name: bun, command: bun hello.js, version_command: bun --version }
  - { name: undertow, command: java -cp "$UNDERTOW/*" Hello.java, version_command: ls $UNDERTOW | grep core }
  - name: raptor
    command: $RAPTOR -b tcp://127.0.0.1:$PORT -w 1 -e production --stats-file $RAPTOR_STATS small.ru
    version_command: $RAPTOR --version
paths:
  - { name: fixed, path: / }
  - name: browser
    path: /
    headers:
      Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8
      Accept-Encoding: gzip, deflate, br, zstd
      Accept-Language: en-GB,en;q=0.9
      Cookie: _session=6c1f0b1e8d0a4c4f9d3e2b7a5f6c8d90e1f2a3b4c5d6e7f8091a2b3c4d5e6f70; theme=dark
      Referer: https://example.com/products
      Sec-CH-UA: '"Chromium";v="140", "Not=A?Brand";v="24"'
      Sec-CH-UA-Mobile: "?0"
      Sec-CH-UA-Platform: '"Linux"'
      Sec-Fetch-Dest: document
      Sec-Fetch-Mode: navigate
      Sec-Fetch-Site: same-origin
      User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36
  - { name: json, path: /, body: '{"name":"World","count":3}', headers: { Content-Type: application/json } }
  - { name: connections, path: /, headers: { Connection: close } }
concurrency: 100
repeats: 5
server_cpus: 0
load_cpus: 1
