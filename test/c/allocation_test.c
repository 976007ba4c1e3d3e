/* Fails each of the core's allocations in turn. The linker sends them here, and the sanitizers watch. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/check.h"
#include "support/rig.h"

static _Atomic int64_t successes_left = INT64_MAX;
static atomic_bool keeps_failing;
static _Thread_local bool spared;
static _Thread_local size_t last_resized_to;

static bool fails(void) {
  if (spared) return false;
  int64_t left = atomic_fetch_sub(&successes_left, 1);
  if (left > 0 || (left < 0 && !keeps_failing)) return false;
  errno = ENOMEM;
  return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size), *__wrap_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size) { return fails() ? NULL : __real_malloc(size); }

void *__wrap_calloc(size_t count, size_t size) { return fails() ? NULL : __real_calloc(count, size); }

void *__wrap_realloc(void *old, size_t size) {
  last_resized_to = size;
  return fails() ? NULL : __real_realloc(old, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Returns whether an allocation has failed since the count was set. */
static bool stop_failing(void) { return atomic_exchange(&successes_left, INT64_MAX) < 0; }

/* Streams the request's body back, without allocating. Chunks would end wherever the I/O thread came by. */
static void echo(onc_exchange *exchange) {
  const onc_upload *upload = &exchange->body;
  onc_writer_begin(exchange, 200);
  onc_writer_add_field(exchange, ONC_LITERAL("date"), ONC_LITERAL("always the same"));
  onc_writer_end_head(exchange, upload->len, false);
  char piece[5000];
  for (uint64_t at = 0; at < upload->len; at += sizeof piece) {
    size_t len = upload->len - at < sizeof piece ? (size_t)(upload->len - at) : sizeof piece;
    if (upload->file)
      len = (size_t)pread(upload->file->fd, piece, len, (off_t)at);
    else
      memcpy(piece, upload->memory.bytes + at, len);
    if (!rig_write(exchange, (onc_slice){piece, len})) break;
  }
  onc_writer_end(exchange);
}

/* A small body, a large head, a spooled body of tiny chunks, and no body. */
static onc_buffer write_requests(void) {
  onc_buffer text = {0};
  ONC_APPEND(&text, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 5\r\n\r\nsmall");
  onc_buffer_printf(&text,
                    "POST / HTTP/1.1\r\nHost: a\r\nCookie: %09000d\r\nTransfer-Encoding: chunked\r\n\r\n", 0);
  for (int i = 0; i < 2000; i++) onc_buffer_printf(&text, "6\r\n%06d\r\n", i);
  ONC_APPEND(&text, "0\r\n\r\nGET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n");
  return text;
}

static onc_buffer converse(const rig *server, onc_slice requests) {
  int fd = rig_connect(server);
  rig_send(fd, requests);
  onc_buffer heard = rig_read_to_end(fd);
  char byte;
  CHECK(recv(fd, &byte, 1, MSG_DONTWAIT) == 0 || errno != EAGAIN); /* It ended, and did not fall silent. */
  close(fd);
  return heard;
}

/* The client may hear less than it should, or a 503 in place of a response, but never a wrong byte. */
static void check_honest(onc_slice heard, onc_slice expected) {
  const char *refusal = heard.len > 0 ? memmem(heard.bytes, heard.len, "HTTP/1.1 503", 12) : NULL;
  if (refusal) heard.len = (size_t)(refusal - heard.bytes) + strlen("HTTP/1.1 ");
  CHECK_SLICE(heard, onc_slice_take(&expected, heard.len));
}

static void fail_each_in_a_conversation(const onc_poller_backend *poller, bool for_good) {
  spared = true;
  keeps_failing = for_good;
  onc_settings settings = rig_settings(poller);
  settings.policy.min_threads = settings.policy.max_threads = 1;
  settings.health_paths = "";
  settings.limits.head = 16 * 1024;
  settings.spool_threshold = 4096;
  rig server;
  rig_start(&server, &settings, echo);
  int log = open("/dev/null", O_WRONLY);
  CHECK(onc_context_log_to(server.context, log));
  close(log);
  onc_buffer requests = write_requests(), expected = converse(&server, onc_buffer_slice(&requests));

  int64_t failures = 0;
  for (bool failed = true; failed; failures += failed) {
    successes_left = failures;
    onc_buffer heard = converse(&server, onc_buffer_slice(&requests));
    failed = stop_failing();
    check_honest(onc_buffer_slice(&heard), onc_buffer_slice(&expected));
    if (!failed) CHECK_EQ(heard.len, expected.len);
    onc_buffer_destroy(&heard);
  }
  CHECK(failures > 20);

  onc_context *context = onc_context_retain(server.context);
  rig_stop(&server);
  CHECK_EQ(context->uploads.memory.used + context->uploads.disk.used, 0);
  CHECK_EQ(context->outputs.memory.used + context->outputs.disk.used, 0);
  CHECK_EQ(context->references, 1);
  onc_context_release(context);
  onc_buffer_destroy(&requests);
  onc_buffer_destroy(&expected);
}

TEST(one_failure_costs_at_most_its_connection) { fail_each_in_a_conversation(&onc_poll_backend, false); }

TEST(the_server_recovers_from_a_time_when_all_fail) {
  fail_each_in_a_conversation(onc_epoll_backend ? onc_epoll_backend : &onc_poll_backend, true);
}

TEST(an_engine_that_cannot_be_made_says_why_and_leaks_nothing) {
  spared = false;
  keeps_failing = false;
  onc_settings settings = rig_settings(&onc_poll_backend);
  onc_shared_state shared;
  int notices[2];
  CHECK(onc_shared_state_create(&shared) && pipe(notices) == 0);
  onc_engine *engine = NULL;
  for (int64_t successes = 0; !engine && CHECK(successes < 100); successes++) {
    successes_left = successes;
    engine = onc_engine_create(&settings, notices[1], &shared, 0);
    CHECK_EQ(stop_failing(), !engine && errno == ENOMEM);
  }
  onc_engine_destroy(engine);
  onc_shared_state_destroy(&shared);
  close(notices[0]);
  close(notices[1]);
}

TEST(a_few_bytes_of_output_move_out_of_a_large_buffer) {
  onc_budget memory = {.limit = 100};
  onc_output output;
  onc_output_init(&output, &memory);
  onc_buffer bytes = {0};
  onc_buffer_reserve(&bytes, 1 << 20);
  ONC_APPEND(&bytes, "the end");
  CHECK(onc_output_add_bytes(&output, &bytes));
  CHECK(last_resized_to < 1024);
  char held[16];
  CHECK_BYTES(((onc_slice){held, onc_output_read(&output, held, sizeof held)}), "the end");
}
