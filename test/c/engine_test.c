/* The engine's threads together, mainly for the sanitizers to watch. */
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"
#include "support/random.h"
#include "support/rig.h"

#define CLIENTS 4

/* Writes the request's body back, in pieces of many sizes. */
static void echo(onc_exchange *exchange) {
  onc_upload *upload = &exchange->body;
  onc_buffer copy = {0};
  onc_buffer_append(&copy, onc_buffer_slice(&upload->memory));
  if (upload->file && onc_buffer_reserve(&copy, upload->len))
    copy.len = (size_t)pread(upload->file->fd, copy.bytes, upload->len, 0);

  rig_begin(exchange, copy.len);
  onc_slice rest = onc_buffer_slice(&copy);
  for (size_t size = 1; rest.len > 0 && rig_write(exchange, onc_slice_take(&rest, size));) size *= 7;
  onc_writer_end(exchange);
  onc_buffer_destroy(&copy);
}

static void endless(onc_exchange *exchange) {
  static const char piece[8192];
  rig_begin(exchange, ONC_LENGTH_UNKNOWN);
  while (rig_write(exchange, (onc_slice){piece, sizeof piece})) continue;
  onc_writer_abort(exchange);
}

static void post(int fd, onc_slice body) {
  onc_buffer request = {0};
  onc_buffer_printf(&request, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: %zu\r\n\r\n", body.len);
  onc_buffer_append(&request, body);
  rig_send(fd, onc_buffer_slice(&request));
  onc_buffer_destroy(&request);
}

typedef struct {
  const rig *server;
  test_random random;
  int mismatches;
} client;

/* One request in five is abandoned, at whatever stage it has reached. */
static void *converse(void *argument) {
  client *self = argument;
  int fd = rig_connect(self->server);
  for (int i = 0; i < 40; i++) {
    onc_buffer body = {0};
    size_t words = random_below(&self->random, random_one_in(&self->random, 6) ? 40000 : 20);
    while (words-- > 0) onc_buffer_append_hex(&body, random_next(&self->random));
    post(fd, onc_buffer_slice(&body));
    if (random_one_in(&self->random, 5)) {
      onc_socket_discard(fd);
      close(fd);
      fd = rig_connect(self->server);
    } else {
      onc_buffer answer = rig_read_body(fd);
      self->mismatches += !onc_slice_equals(onc_buffer_slice(&answer), onc_buffer_slice(&body));
      onc_buffer_destroy(&answer);
    }
    onc_buffer_destroy(&body);
  }
  close(fd);
  return NULL;
}

static uint64_t bytes_in_use(onc_context *context) {
  return context->uploads.memory.used + context->uploads.disk.used + context->outputs.memory.used +
         context->outputs.disk.used;
}

static void echo_for_many_clients(onc_settings settings) {
  rig server;
  rig_start(&server, &settings, echo);
  pthread_t threads[CLIENTS];
  client clients[CLIENTS];
  for (size_t i = 0; i < CLIENTS; i++) {
    clients[i] = (client){&server, random_seeded(i), 0};
    pthread_create(&threads[i], NULL, converse, &clients[i]);
  }
  for (size_t i = 0; i < CLIENTS; i++) {
    pthread_join(threads[i], NULL);
    CHECK_EQ(clients[i].mismatches, 0);
  }
  onc_context *context = onc_context_retain(server.context);
  rig_stop(&server);
  CHECK_EQ(bytes_in_use(context), 0);
  CHECK_EQ(context->references, 1);
  onc_context_release(context);
}

TEST(every_client_gets_its_own_bytes_and_all_room_is_given_back) {
  echo_for_many_clients(rig_settings(rig_poller()));
}

TEST(the_same_holds_without_a_spool_folder) {
  onc_settings settings = rig_settings(rig_poller());
  settings.spool_dir = "/nonexistent";
  settings.spool_memory_limit = 64 << 20;
  echo_for_many_clients(settings);
}

TEST(a_halt_wakes_a_writer_that_waits_for_its_client) {
  onc_settings settings = rig_settings(rig_poller());
  rig server;
  rig_start(&server, &settings, endless);
  int fd = rig_connect(&server);
  post(fd, (onc_slice){0});
  while (server.context->outputs.disk.used < settings.stream_buffer_limit / 2) sched_yield();
  CHECK_EQ(onc_engine_drain_counts(server.engine).streams, 1);
  rig_stop(&server); /* Joins the writer, which the halt must have woken. */
  close(fd);
}

static bool drained(onc_engine *engine) {
  onc_drain_counts counts = onc_engine_drain_counts(engine);
  return counts.requests + counts.streams + counts.idle == 0;
}

TEST(a_drain_finishes_what_has_begun_and_stops_listening) {
  onc_settings settings = rig_settings(rig_poller());
  rig server;
  settings.idle_shutdown_grace = 60 * ONC_SECOND;
  rig_start(&server, &settings, echo);
  int fd = rig_connect(&server);
  rig_send(fd, ONC_LITERAL("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 4\r\n\r\nab"));
  onc_engine_drain(server.engine);
  rig_send(fd, ONC_LITERAL("cd"));

  onc_buffer response = rig_read_to_end(fd);
  const char ending[] = "connection: close\r\n\r\nabcd";
  CHECK(memmem(response.bytes, response.len, ending, strlen(ending)) != NULL);
  onc_buffer_destroy(&response);
  close(fd);
  while (!drained(server.engine)) sched_yield();
  CHECK_EQ(rig_connect(&server), -1);
  rig_stop(&server);
}

static onc_engine *halting;
static bool fork_would_wait;

static void destroy_and_look(onc_poller *poller) {
  rig_poller()->destroy(poller);
  fork_would_wait = pthread_mutex_trylock(&halting->context->io_lock) != 0;
  if (!fork_would_wait) pthread_mutex_unlock(&halting->context->io_lock);
}

TEST(a_fork_waits_for_a_halt_to_finish_closing) {
  onc_poller_backend observed = *rig_poller();
  observed.destroy = destroy_and_look;
  onc_settings settings = rig_settings(rig_poller());
  rig server;
  rig_open(&server, &settings, NULL, NULL);
  halting = server.engine;
  halting->loop.reactor.poller->backend = &observed;
  rig_run(&server, echo);
  rig_stop(&server);
  CHECK(fork_would_wait);
}

/* The child does what Ruby does at its exit. It shares the parent's epoll set. */
TEST(a_child_that_is_forked_before_the_start_leaves_the_listeners_alone) {
  onc_settings settings = rig_settings(rig_poller());
  rig server;
  rig_open(&server, &settings, NULL, NULL);
  pid_t child = fork();
  if (child == 0) {
    if (!onc_context_inherited_by_fork(server.context)) onc_engine_halt(server.engine);
    _exit(0);
  }
  CHECK_EQ(waitpid(child, NULL, 0), child);
  rig_run(&server, echo);
  int fd = rig_connect(&server);
  post(fd, ONC_LITERAL("heard"));
  onc_buffer answer = rig_read_body(fd);
  CHECK_BYTES(onc_buffer_slice(&answer), "heard");
  onc_buffer_destroy(&answer);
  close(fd);
  rig_stop(&server);
}
