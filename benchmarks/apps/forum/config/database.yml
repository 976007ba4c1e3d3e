# DATABASE_URL gives the file and the pool.
production:
  adapter: sqlite3
  pragmas:
    # Each connection would map the whole file, and the page cache would count as the server's memory.
    mmap_size: 0
