#include "engine/exchange.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/secure.h"
#include "io/descriptor.h"

onc_exchange *onc_exchange_create(onc_connection *connection, const onc_request *request, onc_slice head) {
  onc_exchange *exchange = malloc(sizeof *exchange + head.len);
  if (!exchange) return NULL;
  memset(exchange, 0, sizeof *exchange);
  atomic_init(&exchange->references, 1);
  atomic_init(&exchange->parties, 1);
  exchange->engine = onc_engine_retain(connection->engine);
  exchange->request = *request;
  exchange->peer = connection->peer;
  exchange->head_received = connection->engine->now;
  exchange->secure = connection->secure != NULL;
  if (exchange->secure) onc_tls_peer_certificate(connection->secure->session, &exchange->peer_certificate);
  exchange->connection = connection;
  exchange->hijacked_fd = -1;
  onc_link_init(&exchange->job.link);
  onc_link_init(&exchange->mail_link);
  onc_output_init(&exchange->posted, &connection->engine->outputs.memory);
  memcpy(exchange->head, head.bytes, head.len);
  return exchange;
}

onc_exchange *onc_exchange_retain(onc_exchange *exchange) {
  atomic_fetch_add_explicit(&exchange->references, 1, memory_order_relaxed);
  return exchange;
}

void onc_exchange_release(onc_exchange *exchange) {
  if (atomic_fetch_sub(&exchange->references, 1) > 1) return;
  onc_upload_destroy(&exchange->body, &exchange->engine->uploads);
  onc_buffer_destroy(&exchange->reply.draft);
  onc_file_release(exchange->reply.spill);
  onc_file_release(exchange->reply.source);
  onc_output_destroy(&exchange->posted);
  onc_close(&exchange->hijacked_fd);
  onc_buffer_destroy(&exchange->read_ahead);
  onc_buffer_destroy(&exchange->route);
  onc_buffer_destroy(&exchange->peer_certificate);
  onc_engine_release(exchange->engine);
  free(exchange);
}

int onc_exchange_copy_socket(onc_exchange *exchange) {
  pthread_mutex_lock(&exchange->engine->turn_lock);
  int fd = atomic_load(&exchange->hung_up) ? -1 : onc_duplicate(exchange->connection->watch.fd);
  pthread_mutex_unlock(&exchange->engine->turn_lock);
  return fd;
}

const char *onc_exchange_title(const onc_exchange *exchange, char title[ONC_TITLE_SIZE]) {
  onc_span method = exchange->request.method, path = exchange->request.path;
  snprintf(title, ONC_TITLE_SIZE, "%.*s %.*s", (int)method.len, exchange->head + method.at, (int)path.len,
           exchange->head + path.at);
  return title;
}

void onc_exchange_drop_body(onc_exchange *exchange) {
  onc_upload_drop_memory(&exchange->body, &exchange->engine->uploads);
}
