#include "connection/h1_migration.h"

bool onc_h1_can_migrate(const onc_h1_session *h1) {
  const onc_connection *connection = h1->session.connection;
  const onc_exchange *exchange = h1->exchange;
  if ((connection->tls && connection->peer.preamble_done) || !onc_connection_flushed(connection))
    return false;
  if (exchange && exchange->body.file) return false;
  uint64_t len = sizeof(onc_hand_off_header) + connection->input.bytes.len;
  if (exchange)
    len += exchange->request.head_len + exchange->body.len + sizeof("ffff\r\n\r\n" ONC_H1_LAST_CHUNK);
  return len <= sizeof connection->reactor->incoming;
}

/* The request as a client might have sent it. A chunked body has become one chunk. */
static void save_request(onc_buffer *message, const onc_exchange *exchange) {
  onc_slice body = onc_buffer_slice(&exchange->body.memory);
  onc_h1_encoder framing = {.chunked = exchange->request.chunked};
  onc_buffer_append(message, (onc_slice){exchange->head, exchange->request.head_len});
  onc_h1_begin_data(&framing, message, body.len);
  onc_buffer_append(message, body);
  onc_h1_end_data(&framing, message, body.len);
  if (framing.chunked) ONC_APPEND(message, ONC_H1_LAST_CHUNK);
}

void onc_h1_save(const onc_h1_session *h1, onc_buffer *message) {
  const onc_connection *connection = h1->session.connection;
  const onc_exchange *exchange = h1->exchange;
  onc_hand_off_header header;
  memset(&header, 0, sizeof header); /* Its padding is sent too. */
  header.retires = connection->retires;
  header.peer = connection->peer;
  header.secure = connection->tls != NULL;
  header.requests = h1->requests - (exchange != NULL);
  if (exchange)
    header.history = (onc_hand_off_history){
        .arrived = exchange->job.arrived,
        .hops = exchange->arrival.hops + 1,
        .body_wait = (uint32_t)onc_sooner(exchange->arrival.body_wait / ONC_MICROSECOND, UINT32_MAX)};

  onc_buffer_append(message, (onc_slice){(const char *)&header, sizeof header});
  if (exchange) save_request(message, exchange);
  onc_buffer_append(message, onc_buffer_slice(&connection->input.bytes));
}

void onc_h1_migrated(onc_h1_session *h1) {
  onc_h1_forget_exchange(h1);
  onc_connection_close(h1->session.connection);
}

bool onc_h1_restore(onc_reactor *reactor, int fd, const onc_hand_off_header *header, onc_tls_context *tls,
                    onc_slice bytes) {
  onc_h1_session *h1 = onc_h1_open(reactor, fd, &header->peer, tls);
  if (!h1) return false;
  onc_connection *connection = h1->session.connection;
  onc_connection_count(connection, false);
  h1->requests = header->requests;
  h1->history = header->history;
  connection->retires = header->retires;
  if (header->peer.preamble_done) onc_connection_wait(connection, ONC_WAIT_NEXT_REQUEST);
  onc_connection_receive(connection, bytes);
  return true;
}
