/* The cache under several clients and app threads, with too little room for what they ask. */
#include <stdio.h>
#include <unistd.h>

#include "exchange/learning.h"
#include "support/check.h"
#include "support/random.h"
#include "support/rig.h"

#define CLIENTS 4
#define REQUESTS 400
#define URLS 12

static atomic_int calls;

/* The body is the path, over and over. */
static void body_for(onc_buffer *body, onc_slice path) {
  while (body->len < (path.bytes[path.len - 1] == '1' ? 50000U : 100U)) onc_buffer_append(body, path);
}

static void answer(onc_exchange *exchange) {
  onc_slice path = onc_span_in(exchange->head, exchange->request.path);
  onc_buffer body = {0};
  body_for(&body, path);
  calls++;
  if (path.bytes[path.len - 1] == '0')
    onc_learn_nothing(exchange);
  else
    onc_learn(exchange,
              &(onc_lesson){.status = 200, .lifetime = 60 * ONC_SECOND, .body = onc_buffer_slice(&body)});
  rig_begin(exchange, body.len);
  rig_write(exchange, onc_buffer_slice(&body));
  onc_writer_end(exchange);
  onc_buffer_destroy(&body);
}

static void *ask(void *server) {
  static atomic_int seeds;
  test_random random = random_seeded((uint64_t)++seeds);
  for (int i = 0; i < REQUESTS; i++) {
    char path[16], request[64];
    snprintf(path, sizeof path, "/%zu", random_below(&random, URLS));
    snprintf(request, sizeof request, "GET %s HTTP/1.1\r\nHost: a\r\n\r\n", path);
    int fd = rig_connect(server);
    rig_send(fd, onc_slice_of(request));
    if (random_one_in(&random, 5)) {
      onc_socket_discard(fd);
    } else {
      onc_buffer expected = {0}, body = rig_read_body(fd);
      body_for(&expected, onc_slice_of(path));
      CHECK(onc_slice_equals(onc_buffer_slice(&body), onc_buffer_slice(&expected)));
      onc_buffer_destroy(&expected);
      onc_buffer_destroy(&body);
    }
    close(fd);
  }
  return NULL;
}

TEST(each_client_gets_its_own_url_and_nothing_is_left) {
  onc_settings settings = rig_settings(rig_poller());
  settings.response_cache = 80000;
  settings.response_cache_entries = URLS / 2;
  settings.response_cache_wait = 60 * ONC_SECOND;
  rig server;
  rig_start(&server, &settings, answer);
  onc_context *context = onc_context_retain(server.context);
  pthread_t clients[CLIENTS];
  for (int i = 0; i < CLIENTS; i++) pthread_create(&clients[i], NULL, ask, &server);
  for (int i = 0; i < CLIENTS; i++) pthread_join(clients[i], NULL);
  rig_stop(&server);
  CHECK(context->shared.scores->cache_lookups[0] > 0 && calls > URLS);
  onc_cache_store_clear(context->cache);
  CHECK_EQ(context->cache->memory.used, 0);
  onc_context_release(context);
}
