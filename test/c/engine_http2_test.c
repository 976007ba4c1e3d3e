/* HTTP/2 streams across the engine's threads, while clients reset some and leave in the middle of others. */
#include <nghttp2/nghttp2.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/check.h"
#include "support/random.h"
#include "support/rig.h"

enum { CLIENTS = 3, ROUNDS = 15, STREAMS = 20, LARGEST = 150000 };

static char payload[LARGEST];

static void app(onc_exchange *exchange) {
  size_t len = strtoul(exchange->head + exchange->request.path.at + 1, NULL, 10);
  rig_begin(exchange, len % 2 ? len : ONC_LENGTH_UNKNOWN);
  rig_write(exchange, (onc_slice){payload, len / 2});
  rig_write(exchange, (onc_slice){payload + len / 2, len - len / 2});
  onc_writer_end(exchange);
}

typedef struct {
  size_t wanted[STREAMS], received[STREAMS], open;
  bool cancelled[STREAMS];
} tally;

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data, size_t len,
                   void *argument) {
  (void)session, (void)flags;
  size_t *received = &((tally *)argument)->received[id / 2];
  CHECK(*received + len <= LARGEST && memcmp(data, payload + *received, len) == 0);
  *received += len;
  return 0;
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t error, void *argument) {
  (void)session;
  tally *streams = argument;
  CHECK(streams->cancelled[id / 2] || (error == 0 && streams->received[id / 2] == streams->wanted[id / 2]));
  streams->open--;
  return 0;
}

static void send_frames(nghttp2_session *session, int fd) {
  const uint8_t *frame;
  for (ssize_t len; (len = nghttp2_session_mem_send(session, &frame)) > 0;)
    rig_send(fd, (onc_slice){(const char *)frame, (size_t)len});
}

#define FIELD(name, value) \
  { (uint8_t *)(name), (uint8_t *)(value), strlen(name), strlen(value), 0 }

static void converse(const rig *server, const nghttp2_session_callbacks *calls, test_random *random) {
  tally streams = {.open = STREAMS};
  nghttp2_session *session;
  nghttp2_session_client_new(&session, calls, &streams);
  nghttp2_submit_settings(session, 0, NULL, 0);
  for (int i = 0; i < STREAMS; i++) {
    char path[32];
    streams.wanted[i] = random_below(random, random_one_in(random, 4) ? LARGEST : 100);
    snprintf(path, sizeof path, "/%zu", streams.wanted[i]);
    nghttp2_nv fields[] = {FIELD(":method", "GET"), FIELD(":scheme", "http"), FIELD(":authority", "a"),
                           FIELD(":path", path)};
    nghttp2_submit_request(session, NULL, fields, ONC_COUNT(fields), NULL, NULL);
  }
  int fd = rig_connect(server);
  size_t left_open = random_one_in(random, 3) ? STREAMS / 2 : 0;
  for (send_frames(session, fd); streams.open > left_open; send_frames(session, fd)) {
    uint8_t bytes[8192];
    ssize_t count = recv(fd, bytes, sizeof bytes, 0);
    CHECK(count > 0);
    if (count <= 0) break;
    CHECK(nghttp2_session_mem_recv(session, bytes, (size_t)count) == count);
    size_t victim = random_below(random, (size_t)STREAMS * 4);
    if (victim >= STREAMS) continue;
    streams.cancelled[victim] = true;
    nghttp2_submit_rst_stream(session, 0, (int32_t)victim * 2 + 1, NGHTTP2_CANCEL);
  }
  close(fd);
  nghttp2_session_del(session);
}

static void *visit(void *server) {
  static _Atomic uint64_t seed;
  test_random random = random_seeded(++seed);
  nghttp2_session_callbacks *calls;
  nghttp2_session_callbacks_new(&calls);
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(calls, on_data);
  nghttp2_session_callbacks_set_on_stream_close_callback(calls, on_close);
  for (int round = 0; round < ROUNDS; round++) converse(server, calls, &random);
  nghttp2_session_callbacks_del(calls);
  return NULL;
}

TEST(each_stream_gets_its_own_bytes_and_nothing_is_left) {
  for (size_t i = 0; i < sizeof payload; i++) payload[i] = (char)(i % 251);
  onc_settings settings = rig_settings(rig_poller());
  settings.http2 = true;
  rig server;
  rig_start(&server, &settings, app);
  onc_context *context = onc_context_retain(server.context);
  pthread_t clients[CLIENTS];
  for (int i = 0; i < CLIENTS; i++) pthread_create(&clients[i], NULL, visit, &server);
  for (int i = 0; i < CLIENTS; i++) pthread_join(clients[i], NULL);
  rig_stop(&server);
  CHECK_EQ(context->outputs.memory.used, 0);
  CHECK_EQ(context->references, 1);
  onc_context_release(context);
}
