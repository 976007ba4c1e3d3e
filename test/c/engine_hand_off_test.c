/* Two engines of one cluster. The first has one thread, which a request can occupy. */
#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include "connection/connection.h"
#include "connection/hand_off_header.h"
#include "io/fd_passing.h"
#include "support/check.h"
#include "support/rig.h"

#define GET "GET / HTTP/1.1\r\nHost: a\r\n\r\n"

typedef struct {
  onc_shared_state shared;
  rig first, second;
  int occupier;
} cluster;

static atomic_bool occupied, released;
static _Atomic onc_time last_arrival;
static atomic_int answered;

/* Answers with the worker's slot, the number of hops and the request's body. */
static void identify(onc_exchange *exchange) {
  onc_context *context = exchange->context;
  if (ONC_SPELLS(onc_span_in(exchange->head, exchange->request.path), "/hold")) {
    occupied = true;
    while (!released) usleep(100);
  } else {
    last_arrival = exchange->job.arrived;
    answered++;
  }
  onc_buffer text = {0};
  onc_buffer_printf(&text, "%d %u ", (int)(context->slot - context->shared.scores->slots),
                    exchange->arrival.hops);
  onc_buffer_append(&text, onc_buffer_slice(&exchange->body.memory));
  rig_begin(exchange, text.len);
  rig_write(exchange, onc_buffer_slice(&text));
  onc_writer_end(exchange);
  onc_buffer_destroy(&text);
}

static void start_first(cluster *both, onc_settings settings) {
  occupied = released = false;
  answered = 0;
  settings.policy.max_threads = 1;
  CHECK(onc_shared_state_create(&both->shared));
  rig_join(&both->first, &settings, identify, &both->shared);
  both->occupier = -1;
}

static void start_second(cluster *both) {
  onc_settings settings = rig_settings(&onc_poll_backend);
  rig_join(&both->second, &settings, identify, &both->shared);
}

/* Before the second starts, or the request could move there while the first's thread is starting. */
static void occupy_first(cluster *both) {
  both->occupier = rig_connect(&both->first);
  rig_send(both->occupier, ONC_LITERAL("GET /hold HTTP/1.1\r\nHost: a\r\n\r\n"));
  while (!occupied) sched_yield();
}

static void stop(cluster *both) {
  released = true;
  rig_stop(&both->first);
  rig_stop(&both->second);
  if (both->occupier >= 0) close(both->occupier);
  onc_shared_state_destroy(&both->shared);
}

static void expect(int fd, const char *text) {
  onc_buffer body = rig_read_body(fd);
  CHECK_BYTES(onc_buffer_slice(&body), text);
  onc_buffer_destroy(&body);
}

static void await_drained(onc_engine *engine) {
  for (onc_drain_counts counts = {.idle = 1}; counts.requests + counts.idle > 0; sched_yield())
    counts = onc_engine_drain_counts(engine);
}

static onc_settings defaults(void) { return rig_settings(rig_poller()); }

TEST(a_waiting_request_moves_with_its_body_and_the_requests_behind_it) {
  cluster both;
  start_first(&both, defaults());
  occupy_first(&both);
  start_second(&both);
  int fd = rig_connect(&both.first);
  rig_send(fd, ONC_LITERAL("POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"
                           "2\r\nab\r\n3\r\ncde\r\n0\r\n\r\n" GET));
  expect(fd, "1 1 abcde");
  expect(fd, "1 0 ");
  close(fd);
  stop(&both);
  CHECK_EQ(answered, 2);
}

TEST(a_request_keeps_its_arrival_time) {
  cluster both;
  start_first(&both, defaults());
  occupy_first(&both);
  int fd = rig_connect(&both.first);
  rig_send(fd, ONC_LITERAL(GET));
  while (!onc_slot_backlogged(both.first.context->slot)) sched_yield();
  onc_time queued_by = onc_now();
  start_second(&both);
  expect(fd, "1 1 ");
  CHECK(last_arrival <= queued_by);
  close(fd);
  stop(&both);
}

TEST(a_request_comes_back_from_a_worker_that_died_with_capacity) {
  cluster both;
  start_first(&both, defaults());
  occupy_first(&both);
  int fd = rig_connect(&both.first);
  onc_slot *dead = &both.shared.scores->slots[onc_scoreboard_claim(both.shared.scores)];
  dead->capacity = ONC_CAPACITY_GVL;
  dead->state = ONC_SLOT_SERVING;
  onc_time sent = onc_now();
  rig_send(fd, ONC_LITERAL(GET));
  onc_dispatcher *dispatcher = both.first.dispatcher;
  for (uint32_t hops = 0; hops < 6; usleep(100)) {
    pthread_mutex_lock(&dispatcher->lock);
    if (dispatcher->pool.queued > 0)
      hops = ONC_OWNER(dispatcher->pool.queue.next, onc_exchange, job.link)->arrival.hops;
    pthread_mutex_unlock(&dispatcher->lock);
  }
  CHECK(onc_now() - sent > ONC_SECOND);
  start_second(&both);
  released = true;
  expect(fd, "0 6 ");
  close(fd);
  stop(&both);
  CHECK_EQ(answered, 1);
}

TEST(a_retiring_worker_leaves_its_connections_to_one_that_starts_later) {
  cluster both;
  start_first(&both, defaults());
  int fd = rig_connect(&both.first);
  rig_send(fd, ONC_LITERAL(GET));
  expect(fd, "0 0 ");
  onc_engine_retire(both.first.engine);
  await_drained(both.first.engine);
  CHECK_EQ(both.shared.scores->slots[0].state, ONC_SLOT_LEAVING);
  rig_send(fd, ONC_LITERAL(GET));
  start_second(&both);
  expect(fd, "1 0 ");
  close(fd);
  stop(&both);
}

static size_t bytes_held(onc_engine *engine) {
  size_t held = 0;
  pthread_mutex_lock(&engine->context->io_lock);
  ONC_EACH(link, &engine->loop.reactor.connections) held += onc_connection_at(link)->input.bytes.len;
  pthread_mutex_unlock(&engine->context->io_lock);
  return held;
}

TEST(a_connection_too_large_for_a_message_holds_up_no_other) {
  static const char unfinished_header[65535] = "\r\n\r\n\0\r\nQUIT\n\x20\x00\xff\xff";
  cluster both;
  onc_settings settings = defaults();
  settings.proxy_protocol = true;
  start_first(&both, settings);
  int large = rig_connect(&both.first), fd = rig_connect(&both.first);
  rig_send(large, (onc_slice){unfinished_header, sizeof unfinished_header});
  rig_send(fd, ONC_LITERAL(GET));
  expect(fd, "0 0 ");
  while (bytes_held(both.first.engine) < sizeof unfinished_header) sched_yield();
  onc_engine_retire(both.first.engine);
  await_drained(both.first.engine);
  start_second(&both);
  rig_send(fd, ONC_LITERAL(GET));
  expect(fd, "1 0 ");
  close(large);
  close(fd);
  stop(&both);
}

static void expect_loss(cluster *both, onc_slice message, const char *cause) {
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  CHECK(onc_fd_passing_send(both->shared.fds[ONC_SHARED_SENDER], message, ends[1]));
  close(ends[1]);
  char line[512] = "";
  CHECK_EQ(read(ends[0], line, 1), 0);
  CHECK(read(both->first.notices[0], line, sizeof line - 1) > 0 && strstr(line, cause));
  close(ends[0]);
}

TEST(a_message_that_cannot_be_adopted_closes_its_connection_and_says_why) {
  cluster both;
  start_first(&both, defaults());
  onc_hand_off_header sound = {.peer.address = "::1"}, headers[] = {sound, sound, sound, sound, sound};
  memset(headers[0].peer.address, '1', sizeof sound.peer.address);
  strcpy(headers[1].peer.address, "::1\nforged");
  headers[2].history = (onc_hand_off_history){.arrived = INT64_MAX, .hops = 1};
  headers[3].secure = headers[3].peer.preamble_done = true;
  memset(&headers[4].peer.preamble_done, 2, 1);
  for (size_t i = 0; i < ONC_COUNT(headers); i++)
    expect_loss(&both, (onc_slice){(const char *)&headers[i], sizeof sound}, "malformed");
  expect_loss(&both, (onc_slice){(const char *)&sound, sizeof sound - 1}, "malformed");
  sound.secure = true;
  expect_loss(&both, (onc_slice){(const char *)&sound, sizeof sound}, "no TLS listener");
  start_second(&both);
  stop(&both);
}

TEST(a_full_stop_empties_the_socket) {
  cluster both;
  onc_settings settings = defaults();
  settings.idle_shutdown_grace = 60 * ONC_SECOND;
  start_first(&both, settings);
  int fd = rig_connect(&both.first);
  onc_engine_retire(both.first.engine);
  await_drained(both.first.engine);
  rig_send(fd, ONC_LITERAL(GET));
  both.shared.scores->stopping = true;
  CHECK_EQ(onc_engine_drain_counts(both.first.engine).idle, 1);
  expect(fd, "0 0 ");
  close(fd);
  start_second(&both);
  stop(&both);
}

TEST(the_socket_never_blocks_even_if_another_process_makes_it_blocking) {
  onc_shared_state shared;
  CHECK(onc_shared_state_create(&shared));
  CHECK(fcntl(shared.fds[ONC_SHARED_RECEIVER], F_SETFL, 0) == 0);
  CHECK(fcntl(shared.fds[ONC_SHARED_SENDER], F_SETFL, 0) == 0);
  char bytes[4096] = {0};
  int fd;
  CHECK(onc_fd_passing_receive(shared.fds[ONC_SHARED_RECEIVER], bytes, sizeof bytes, &fd) < 0);
  onc_slice message = {bytes, sizeof bytes};
  while (onc_fd_passing_send(shared.fds[ONC_SHARED_SENDER], message, shared.fds[ONC_SHARED_MEMORY])) continue;
  onc_shared_state_destroy(&shared);
}

TEST(the_clients_of_a_listener_without_a_worker_reach_another) {
  cluster both;
  start_first(&both, defaults());
  start_second(&both);
  rig unserved = {.address = both.first.address};
  unserved.address.sin_port = 0;
  socklen_t len = sizeof unserved.address;
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(bind(listener, (struct sockaddr *)&unserved.address, len) == 0 && listen(listener, 8) == 0);
  CHECK(getsockname(listener, (struct sockaddr *)&unserved.address, &len) == 0);
  onc_engine_retire(both.first.engine);
  await_drained(both.first.engine);
  int fd = rig_connect(&unserved);
  rig_send(fd, ONC_LITERAL(GET));
  while (!onc_fd_passing_pending(listener)) sched_yield();
  CHECK(onc_hand_off_backlog(&both.shared, listener, false));
  close(listener);
  expect(fd, "1 0 ");
  close(fd);
  stop(&both);
}

TEST(a_scoreboard_of_another_version_is_refused) {
  onc_shared_state shared, view;
  CHECK(onc_shared_state_create(&shared));
  shared.scores->version++;
  CHECK(!onc_shared_state_attach(&view, shared.fds));
  onc_shared_state_destroy(&view);
  onc_shared_state_destroy(&shared);
}
