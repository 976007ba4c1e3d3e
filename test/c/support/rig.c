#include "support/rig.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "support/check.h"

const onc_poller_backend *rig_poller(void) {
  const char *name = getenv("POLLER");
  return !onc_epoll_backend || (name && strcmp(name, "poll") == 0) ? &onc_poll_backend : onc_epoll_backend;
}

onc_settings rig_settings(const onc_poller_backend *poller) {
  onc_time patient = 60 * ONC_SECOND;
  return (onc_settings){
      .hand_off = true,
      .enable_keep_alives = true,
      .max_keep_alive = UINT32_MAX,
      .policy = {.max_threads = 4, .long_request_limit = 5, .overtake_limit = 5 * ONC_SECOND},
      .queue_limit = 1000,
      .head_memory_limit = 64 << 20,
      .spool_threshold = 64 * 1024,
      .spool_memory_limit = 1 << 20,
      .spool_disk_limit = 1 << 30,
      .stream_buffer_limit = 1 << 20,
      .first_data_timeout = patient,
      .body_timeout = patient,
      .persistent_timeout = patient,
      .write_timeout = patient,
      .busy_write_timeout = patient,
      .linger_timeout = patient,
      .half_close_grace = patient,
      .connection_age_limit = ONC_NEVER,
      .thread_idle_timeout = patient,
      .idle_shutdown_grace = 0,
      .limits = {.target = 1024, .head = 4096, .fields = 32, .body = 1 << 30},
      .spool_dir = "/tmp",
      .health_paths = "/up\n",
      .long_poll_paths = "",
      .secret_words = "",
      .http1_paths = "",
      .http2_stream_limit = 100,
      .http2_window = 1 << 20,
      .http2_head_limit = 1 << 20,
      .http2_frame_limit = 1000000,
      .access_log_health_checks = true,
      .client_connection_limit = ONC_NO_LIMIT,
      .stream_heartbeat = ONC_NEVER,
      .log_buffer_limit = 1 << 20,
      .refusal_log_limit = 20,
      .stuck_after = ONC_NEVER,
      .memory_limit = ONC_NO_LIMIT,
      .trim_memory_after = ONC_NEVER,
      .queue_timeout = ONC_NEVER,
      .request_timeout = ONC_NEVER,
      .poller = poller};
}

typedef struct {
  rig *server;
  onc_app_thread *thread;
} thread_argument;

static void replenish(rig *server);

static void *work(void *argument) {
  thread_argument self = *(thread_argument *)argument;
  free(argument);
  for (bool stays = true; stays;) {
    onc_app_thread_finish(self.thread, onc_now(), 0);
    onc_exchange *exchange = onc_app_thread_take(self.thread, onc_now(), 0);
    if (exchange) {
      replenish(self.server);
      self.server->app(exchange);
    } else {
      stays = onc_app_thread_wait(self.thread);
    }
  }
  onc_app_thread_destroy(self.thread);
  return NULL;
}

static void replenish(rig *server) {
  pthread_mutex_lock(&server->lock);
  for (onc_app_thread *thread; (thread = onc_app_thread_create(server->dispatcher));) {
    thread_argument *argument = malloc(sizeof *argument);
    *argument = (thread_argument){server, thread};
    pthread_create(&server->threads[server->thread_count++], NULL, work, argument);
  }
  pthread_mutex_unlock(&server->lock);
}

void rig_start(rig *server, const onc_settings *settings, rig_app *app) {
  rig_join(server, settings, app, NULL);
}

void rig_join(rig *server, const onc_settings *settings, rig_app *app, const onc_shared_state *shared) {
  rig_open(server, settings, shared, NULL);
  rig_run(server, app);
}

void rig_open(rig *server, const onc_settings *settings, const onc_shared_state *shared,
              onc_tls_context *tls) {
  *server = (rig){.address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)}};
  pthread_mutex_init(&server->lock, NULL);
  socklen_t len = sizeof server->address;
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(bind(listener, (struct sockaddr *)&server->address, len) == 0 && listen(listener, 128) == 0);
  getsockname(listener, (struct sockaddr *)&server->address, &len);

  CHECK_EQ(pipe(server->notices), 0);
  onc_shared_state own;
  if (!shared && CHECK(onc_shared_state_create(&own))) shared = &own;
  server->engine =
      onc_engine_create(settings, server->notices[1], shared, onc_scoreboard_claim(shared->scores));
  server->context = server->engine->context;
  server->dispatcher = onc_engine_dispatcher(server->engine);
  if (shared == &own) onc_shared_state_destroy(&own);
  CHECK(onc_engine_listen(server->engine, listener, (onc_listen_options){.tls = tls}));
  close(listener);
}

void rig_run(rig *server, rig_app *app) {
  server->app = app;
  CHECK(onc_engine_start(server->engine));
  replenish(server);
}

void rig_stop(rig *server) {
  onc_engine_halt(server->engine);
  pthread_mutex_lock(&server->lock);
  size_t count = server->thread_count;
  pthread_mutex_unlock(&server->lock);
  for (size_t i = 0; i < count; i++) pthread_join(server->threads[i], NULL);
  CHECK_EQ(server->engine->loop.reactor.head_memory.used, 0);
  onc_engine_destroy(server->engine);
  close(server->notices[0]);
  close(server->notices[1]);
  pthread_mutex_destroy(&server->lock);
}

void rig_begin(onc_exchange *exchange, uint64_t length) {
  onc_writer_begin(exchange, 200);
  onc_writer_end_head(exchange, length, false);
}

bool rig_write(onc_exchange *exchange, onc_slice bytes) {
  bytes.len = onc_writer_open_piece(exchange, bytes.len);
  return onc_writer_write(exchange, &bytes, true) == ONC_WRITER_DONE && onc_writer_flush(exchange);
}

int rig_connect(const rig *server) {
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  struct timeval patience = {.tv_sec = 20};
  setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (connect(fd, (const struct sockaddr *)&server->address, sizeof server->address) == 0) return fd;
  close(fd);
  return -1;
}

void rig_send(int fd, onc_slice bytes) {
  for (ssize_t sent; bytes.len > 0 && (sent = send(fd, bytes.bytes, bytes.len, MSG_NOSIGNAL)) > 0;)
    onc_slice_take(&bytes, (size_t)sent);
}

static bool read_some(int fd, onc_buffer *into, size_t most) {
  onc_buffer_reserve(into, most);
  ssize_t count = recv(fd, into->bytes + into->len, most, 0);
  if (count > 0) into->len += (size_t)count;
  return count > 0;
}

onc_buffer rig_read_body(int fd) {
  onc_buffer head = {0};
  while (read_some(fd, &head, 1) && !memmem(head.bytes, head.len, "\r\n\r\n", 4)) continue;
  onc_buffer_append(&head, (onc_slice){"", 1});
  const char *field = strstr(head.bytes, "content-length: ");
  size_t length = field ? strtoul(strchr(field, ' '), NULL, 10) : 0;
  onc_buffer_destroy(&head);

  onc_buffer body = {0};
  while (body.len < length && read_some(fd, &body, length - body.len)) continue;
  return body;
}

onc_buffer rig_read_to_end(int fd) {
  onc_buffer bytes = {0};
  while (read_some(fd, &bytes, 64 * 1024)) continue;
  return bytes;
}
