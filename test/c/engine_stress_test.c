/* The real threads, dispatcher and I/O thread under mixed requests, with real threads around a stand-in GVL.
 *
 * Sampling is off, so that nothing covers for a lost wake-up: it leaves a request unanswered, or a thread on
 * its way for ever. SEED picks other traffic, and ROUNDS says how much. */
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/check.h"
#include "support/interpreter.h"
#include "support/random.h"
#include "support/rig.h"

#define US ONC_MICROSECOND
#define MS ONC_MILLISECOND
#define PATIENCE (20 * ONC_SECOND)

enum { USUAL_ROUNDS = 24, BURSTS = 8, LARGEST_BURST = 12 };

/* A request's query is one of these letters, and then a number of microseconds. */
enum { COMPUTES = 'c', IN_C = 'd', SLEEPS = 's', LOGS = 'l', LOCKS = 'm', IO_BOUND = 'i', STREAMS = 't' };

typedef struct {
  test_random random;
  onc_settings settings;
  bool interrupts, desertions, expiries, resizes;
  onc_time usual; /* GVL time per request. */
  rig server;
} trial;

static atomic_int running, most_running;

static void act(vm_thread *self, onc_exchange *exchange, char kind, onc_time duration) {
  if (kind == LOCKS) vm_lock(self);
  if (kind == IO_BOUND) vm_mark_io_bound(self);
  for (int half = 0; half < 2; half++) {
    (kind == IN_C ? vm_compute_deafly : vm_compute)(self, duration / 2);
    if (kind == SLEEPS || kind == IO_BOUND) vm_sleep(self, duration / 4 * (half + 1));
    if (kind == IO_BOUND) vm_query(self, duration / 4);
    if (kind == LOGS) vm_sleep(self, 0);
    if (kind == STREAMS) rig_write(exchange, ONC_LITERAL("-"));
  }
  if (kind == LOCKS) vm_unlock(self);
}

static void app(vm_thread *self, onc_exchange *exchange) {
  if (++running > most_running) most_running = running;
  const char *query = onc_span_in(exchange->head, exchange->request.query).bytes;
  rig_begin(exchange, query[0] == STREAMS ? 3 : 1);
  act(self, exchange, query[0], strtol(query + 1, NULL, 10) * US);
  running--;
  if (vm_killed(self)) {
    if (exchange->writer.committed) onc_writer_abort(exchange); /* Otherwise that is for the thread. */
    return;
  }
  rig_write(exchange, ONC_LITERAL("$"));
  onc_writer_end(exchange);
}

/* The scheduler's times are scaled down, or off. */
static void choose_settings(trial *self) {
  static const onc_time usuals[] = {20 * US, 200 * US, 600 * US};
  static const size_t ceilings[] = {1, 2, 3, 4, 8};
  test_random *random = &self->random;
  onc_settings *settings = &self->settings;
  *settings = rig_settings(rig_poller());
  onc_policy *policy = &settings->policy;
  *policy = (onc_policy){.long_request_after = MS,
                         .long_request_turn = MS / 2,
                         .long_request_limit = 2,
                         .overtake_limit = 20 * MS};
  policy->max_threads = RANDOM_PICK(random, ceilings);
  policy->min_threads = random_below(random, policy->max_threads + 1);
  policy->max_io_threads = random_one_in(random, 4) ? 2 : 0;
  policy->stream_limit = random_below(random, 4);
  policy->stream_pool_timeout = 50 * MS;
  if (random_one_in(random, 2)) policy->max_io_threads = ONC_NO_LIMIT;
  policy->gvl_admission = !random_one_in(random, 8);
  policy->step_aside = policy->gvl_admission && !random_one_in(random, 3);
  policy->forced_admission_after = random_one_in(random, 4) ? ONC_NEVER : 200 * US;
  policy->step_aside_limit = random_one_in(random, 3) ? ONC_NEVER : 2 * MS;
  settings->sees_gvl = true;
  settings->request_yield = vm_request_yield;
  settings->thread_idle_timeout = random_one_in(random, 5) ? MS : ONC_NEVER;
  if (random_one_in(random, 6)) settings->request_timeout = settings->request_timeout_grace = 3 * MS;
  if (random_one_in(random, 6)) settings->queue_timeout = 4 * MS;
  self->interrupts = random_one_in(random, 4);
  self->desertions = random_one_in(random, 3);
  self->expiries = random_one_in(random, 4);
  self->resizes = random_one_in(random, 6);
  self->usual = RANDOM_PICK(random, usuals);
}

static int ask(trial *self) {
  static const char kinds[] = {COMPUTES, COMPUTES, SLEEPS, SLEEPS,   SLEEPS, LOGS,
                               LOGS,     IN_C,     LOCKS,  IO_BOUND, STREAMS};
  test_random *random = &self->random;
  onc_time duration = random_one_in(random, 10) ? 4 * MS : self->usual;
  duration = duration / 2 + (onc_time)random_below(random, (size_t)duration);
  const char *path = random_one_in(random, 8) ? "up" : "";
  char request[100];
  snprintf(request, sizeof request, "GET /%s?%c%d HTTP/1.1\r\nHost: a\r\n\r\n", path,
           RANDOM_PICK(random, kinds), (int)(duration / US));
  int fd = rig_connect(&self->server);
  rig_send(fd, onc_slice_of(request));
  return fd;
}

static void leave(int *fd) {
  onc_socket_discard(*fd);
  close(*fd);
  *fd = -1;
}

/* As sampling does, but far too often, so that threads which are merely slow count as unresponsive. */
static void expire_wakeups(onc_dispatcher *dispatcher) {
  onc_dispatcher_expire_wakeups(dispatcher);
  onc_wakeup_set(&dispatcher->context->wakeup, 0);
}

static void disturb(trial *self, int *fd) {
  test_random *random = &self->random;
  if (random_one_in(random, 2)) usleep((useconds_t)random_below(random, 600));
  if (self->desertions && *fd >= 0 && random_one_in(random, 5)) leave(fd);
  if (self->expiries) expire_wakeups(self->server.dispatcher);
  if (self->resizes)
    onc_dispatcher_resize(self->server.dispatcher, 0,
                          1 + random_below(random, self->settings.policy.max_threads));
  if (!self->interrupts) return;
  size_t pick = random_next(random);
  vm_interrupt(pick, random_one_in(random, 5));
}

/* Only a kill or a limit excuses a request from its whole response, and nothing from an end. */
static bool answered(const trial *self, int fd) {
  char bytes[1024];
  ssize_t count;
  while ((count = recv(fd, bytes, sizeof bytes, 0)) > 0)
    if (bytes[count - 1] == '$') return true;
  bool stalled = count < 0 && errno == EAGAIN;
  return CHECK(!stalled) && CHECK(self->interrupts || self->settings.request_timeout < ONC_NEVER ||
                                  self->settings.queue_timeout < ONC_NEVER);
}

static bool at_rest(onc_dispatcher *dispatcher) {
  const onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  bool asleep = pool->queued == 0 && pool->count[ONC_THREAD_IDLE] == pool->threads;
  if (asleep) {
    CHECK_EQ(pool->contending + pool->parked + pool->io_bound + pool->health_running + pool->health_queued,
             0);
    CHECK(pool->streams == 0 && onc_list_empty(&pool->placed_streams) && onc_list_empty(&pool->returning));
    CHECK(!pool->holder && !pool->priority_check);
  }
  onc_dispatcher_unlock(dispatcher);
  return asleep;
}

static bool comes_to_rest(onc_dispatcher *dispatcher) {
  for (onc_time deadline = onc_now() + PATIENCE; onc_now() < deadline; usleep(200))
    if (at_rest(dispatcher)) return true;
  return false;
}

static bool burst(trial *self) {
  int fds[LARGEST_BURST];
  size_t count = 1 + random_below(&self->random, LARGEST_BURST);
  for (size_t i = 0; i < count; i++) {
    fds[i] = ask(self);
    disturb(self, &fds[random_below(&self->random, i + 1)]);
  }
  bool flows = true;
  for (size_t i = 0; i < count; i++) {
    if (fds[i] < 0) continue;
    flows = flows && answered(self, fds[i]);
    leave(&fds[i]);
  }
  return flows && CHECK(comes_to_rest(self->server.dispatcher));
}

static void describe(onc_dispatcher *dispatcher, int round) {
  const onc_pool *pool = &onc_dispatcher_lock(dispatcher)->pool;
  fprintf(stderr, "  round %d: %zu queued, %zu contending, %zu parked; %zu idle, %zu waking, %zu busy\n",
          round, pool->queued, pool->contending, pool->parked, pool->count[ONC_THREAD_IDLE],
          pool->count[ONC_THREAD_WAKING], pool->count[ONC_THREAD_BUSY]);
  onc_dispatcher_unlock(dispatcher);
}

static bool run(int round) {
  trial self = {.random = random_seeded((uint64_t)round)};
  choose_settings(&self);
  most_running = 0;
  rig_open(&self.server, &self.settings, NULL, NULL);
  onc_engine *engine = self.server.engine;
  onc_dispatcher *dispatcher = self.server.dispatcher;
  engine->loop.worker->next_sample = ONC_NEVER;
  vm_start(dispatcher, app, (uint64_t)round << 16);
  bool flows = CHECK(onc_engine_start(engine));
  for (int i = 0; i < BURSTS && flows; i++) flows = burst(&self);
  if (!flows) describe(dispatcher, round);

  /* The halt comes amid requests. */
  int fds[LARGEST_BURST];
  for (size_t i = 0; i < LARGEST_BURST; i++) fds[i] = ask(&self);
  usleep((useconds_t)random_below(&self.random, 4000));
  onc_engine_halt(engine);
  vm_join();
  for (size_t i = 0; i < LARGEST_BURST; i++) leave(&fds[i]);

  const onc_policy *policy = &self.settings.policy;
  size_t exempt =
      policy->stream_limit + (policy->max_io_threads == ONC_NO_LIMIT ? 0 : policy->max_io_threads);
  CHECK((size_t)most_running <= policy->max_threads + exempt + (policy->max_threads > 1));
  CHECK_EQ(engine->context->slot->gauges.overdue, 0);
  CHECK_EQ(dispatcher->references, 1);
  CHECK_EQ(engine->context->references, 2); /* The engine's and the dispatcher's. */
  rig_stop(&self.server);
  return flows;
}

TEST(no_mix_of_requests_and_interrupts_stalls) {
  long rounds = getenv("ROUNDS") ? strtol(getenv("ROUNDS"), NULL, 10) : USUAL_ROUNDS;
  for (int round = 0; round < rounds; round++) {
    alarm(120); /* Ends the program if a halt never does. */
    if (!run(round)) break;
  }
  alarm(0);
}
