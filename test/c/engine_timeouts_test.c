/* The limits on work, where the I/O thread and the app's threads race. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/check.h"
#include "support/rig.h"

enum { CLIENTS = 4, ROUNDS = 100, REQUESTS = CLIENTS * ROUNDS, STATUSES = 600 };
#define LIMIT (2 * ONC_MILLISECOND)

static atomic_int started, heard, reprieved;
static atomic_bool released;

static bool answer(onc_exchange *exchange) {
  rig_begin(exchange, 0);
  return onc_writer_end(exchange);
}

/* Takes from no time to twice the limit. */
static void dawdle(void) { nanosleep(&(struct timespec){.tv_nsec = LIMIT * (started++ % 21) / 10}, NULL); }

static void dawdle_and_answer(onc_exchange *exchange) {
  dawdle();
  heard += answer(exchange);
}

static void dawdle_and_lift_the_deadline(onc_exchange *exchange) {
  dawdle();
  if (!onc_exchange_set_deadline(exchange, ONC_NEVER)) return;
  reprieved++;
  heard += answer(exchange);
}

static void hold(onc_exchange *exchange) {
  started++;
  while (!released) sched_yield();
  answer(exchange);
}

static int ask(const rig *server, const char *path) {
  char request[100];
  snprintf(request, sizeof request, "GET %s HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n", path);
  int fd = rig_connect(server);
  rig_send(fd, onc_slice_of(request));
  return fd;
}

/* Zero unless exactly one response came. */
static int status_on(int fd) {
  onc_buffer bytes = rig_read_to_end(fd);
  close(fd);
  onc_buffer_append(&bytes, (onc_slice){"", 1});
  bool one = strncmp(bytes.bytes, "HTTP/1.1 ", 9) == 0 && !strstr(bytes.bytes + 1, "HTTP/1.1 ");
  int status = one ? (int)strtol(bytes.bytes + 9, NULL, 10) : 0;
  onc_buffer_destroy(&bytes);
  return status;
}

typedef struct {
  rig server;
  atomic_int received[STATUSES];
  int logged[STATUSES];
  onc_totals totals;
} trial;

static void *converse(void *argument) {
  trial *self = argument;
  for (int i = 0; i < ROUNDS; i++) self->received[status_on(ask(&self->server, "/"))]++;
  return NULL;
}

static void read_log(trial *self, FILE *log) {
  rewind(log);
  for (char line[ONC_LONGEST_LINE]; fgets(line, sizeof line, log);)
    self->logged[strtol(strrchr(line, '"') + 1, NULL, 10)]++;
}

/* Each request must get 200 or `refusal`, and be logged and counted once, as what its client saw. */
static void run(trial *self, const onc_settings *settings, rig_app *app, int refusal) {
  started = heard = reprieved = 0;
  rig_start(&self->server, settings, app);
  onc_context *context = onc_context_retain(self->server.context);
  FILE *log = tmpfile();
  CHECK(onc_context_log_to(context, fileno(log)));
  pthread_t threads[CLIENTS];
  for (int i = 0; i < CLIENTS; i++) pthread_create(&threads[i], NULL, converse, self);
  for (int i = 0; i < CLIENTS; i++) pthread_join(threads[i], NULL);
  rig_stop(&self->server);
  onc_log_writer_flush(context->access_log);
  read_log(self, log);
  fclose(log);
  onc_totals_add(&self->totals, &context->slot->totals);
  CHECK_EQ(context->slot->gauges.overdue, 0);
  CHECK_EQ(context->references, 1);
  onc_context_release(context);

  CHECK(self->received[200] > 0 && self->received[refusal] > 0);
  CHECK_EQ(self->received[200] + self->received[refusal], REQUESTS);
  CHECK_EQ(self->received[200], heard);
  for (int status = 0; status < STATUSES; status++) CHECK_EQ(self->logged[status], self->received[status]);
  CHECK_EQ(self->totals.responses[1], self->received[200]);
  CHECK_EQ(self->totals.responses[4], self->received[refusal]);
  CHECK_EQ(self->totals.abandoned, 0);
}

TEST(either_the_response_or_the_504_wins_and_only_that_is_recorded) {
  onc_settings settings = rig_settings(rig_poller());
  settings.request_timeout = LIMIT;
  settings.request_timeout_grace = LIMIT / 4;
  trial result = {0};
  run(&result, &settings, dawdle_and_answer, 504);
  CHECK_EQ(result.totals.timed_out, result.received[504]);
}

TEST(a_request_that_is_told_it_has_more_time_has_it) {
  onc_settings settings = rig_settings(rig_poller());
  settings.request_timeout = LIMIT;
  trial result = {0};
  run(&result, &settings, dawdle_and_lift_the_deadline, 504);
  CHECK_EQ(result.received[200], reprieved);
}

TEST(a_request_is_shed_or_run_but_never_both) {
  onc_settings settings = rig_settings(rig_poller());
  settings.policy.max_threads = 1;
  settings.queue_timeout = LIMIT;
  settings.queue_limit = 2;
  trial result = {0};
  run(&result, &settings, dawdle_and_answer, 503);
  CHECK_EQ(started, result.received[200]);
  CHECK_EQ(result.totals.shed[ONC_FOR_queue_timeout] + result.totals.shed[ONC_FOR_queue_limit],
           result.received[503]);
}

static void await_samples(onc_engine *engine, size_t more) {
  for (size_t samples = 0, goal = SIZE_MAX; samples < goal; sched_yield()) {
    pthread_mutex_lock(&engine->context->io_lock);
    samples = engine->loop.worker->saturation.samples;
    pthread_mutex_unlock(&engine->context->io_lock);
    if (goal == SIZE_MAX) goal = samples + more;
  }
}

TEST(shedding_does_not_hide_that_a_worker_is_stuck) {
  onc_settings settings = rig_settings(rig_poller());
  settings.policy.max_threads = 1;
  settings.queue_timeout = settings.stuck_after = 200 * ONC_MILLISECOND;
  started = 0;
  released = false;
  rig server;
  rig_start(&server, &settings, hold);
  int held = ask(&server, "/");
  while (started == 0) sched_yield();
  CHECK_EQ(status_on(ask(&server, "/")), 503);
  await_samples(server.engine, 1);
  CHECK(server.context->slot->gauges.stuck);
  CHECK_EQ(status_on(ask(&server, "/up")), 503);

  released = true;
  CHECK_EQ(status_on(held), 200);
  while (server.context->slot->gauges.stuck) sched_yield();
  CHECK_EQ(status_on(ask(&server, "/up")), 200);
  rig_stop(&server);
}

/* With no time to wait, a request is shed in the turn that queued it, as if its client had left at once. */
TEST(a_request_that_never_started_does_not_make_an_idle_worker_stuck) {
  onc_settings settings = rig_settings(rig_poller());
  settings.queue_timeout = 0;
  settings.stuck_after = ONC_MILLISECOND;
  released = true;
  rig server;
  rig_start(&server, &settings, hold);
  while (status_on(ask(&server, "/")) != 503) continue;
  await_samples(server.engine, 2);
  CHECK(!server.context->slot->gauges.stuck);
  rig_stop(&server);
}
