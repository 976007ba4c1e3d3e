#include "connection/requests.h"

#include "connection/clients.h"
#include "exchange/accounting.h"
#include "exchange/handler.h"
#include "http/status.h"

#define SMALL_PIECE 4096

onc_refusal onc_request_open(onc_connection *connection, onc_stream *stream, const onc_request *request,
                             onc_slice head, onc_exchange **opened) {
  onc_exchange *exchange = *opened = onc_exchange_create(connection->reactor->context, request, head);
  if (exchange && connection->tls)
    onc_tls_peer_certificate(connection->tls->session, &exchange->client.certificate);
  if (!exchange || exchange->client.certificate.failed) return ONC_NO_ROOM;
  exchange->client.peer = connection->peer;
  exchange->client.secure = connection->tls != NULL;
  exchange->arrival.head_received = connection->reactor->now;
  exchange->stream = stream;
  onc_refusal refusal = onc_client_identify(exchange);
  exchange->handler = onc_handler_for(&connection->reactor->handlers, exchange);
  return refusal;
}

void onc_request_note_arrival(onc_exchange *exchange, onc_reactor *reactor, onc_hand_off_history history) {
  onc_arrival *arrival = &exchange->arrival;
  bool moved = history.hops > 0;
  arrival->body_wait = moved ? history.body_wait * ONC_MICROSECOND : reactor->now - arrival->head_received;
  exchange->job.arrived =
      moved ? history.arrived : onc_later(reactor->now - onc_client_upstream_wait(exchange), 1);
  arrival->hops = history.hops;
  arrival->queued_here = reactor->now;
  arrival->serial = ++reactor->requests;
}

bool onc_request_add_to_body(onc_exchange *exchange, onc_buffer *joined, onc_slice piece) {
  onc_upload *body = &exchange->body;
  if (body->file && piece.len > 0 && joined->len + piece.len < SMALL_PIECE) {
    onc_buffer_append(joined, piece);
    return !joined->failed;
  }
  onc_spool *spool = &exchange->context->uploads;
  bool stored =
      onc_upload_append(body, spool, onc_buffer_slice(joined)) && onc_upload_append(body, spool, piece);
  onc_buffer_destroy(joined);
  return stored;
}

bool onc_request_is_cut_off(const onc_exchange *exchange, onc_time before, bool streams, onc_buffer *titles) {
  if (!exchange) return false;
  bool old = onc_request_is_whole(exchange) ? exchange->job.arrived < before : before == ONC_NEVER;
  if (!old && !(streams && exchange->channel.open_ended)) return false;
  char title[ONC_TITLE_SIZE];
  onc_buffer_printf(titles, "%s\n", onc_exchange_title(exchange, title));
  return true;
}

bool onc_request_drop_if_waiting(onc_exchange *exchange, const onc_reactor *reactor) {
  if (!onc_request_is_whole(exchange) || !onc_handler_withdraw(exchange)) return false;
  if (reactor->phase != ONC_HALTING) onc_account_drop(exchange);
  return true;
}

onc_buffer onc_request_refuse(onc_connection *connection, onc_exchange *exchange, onc_refusal refusal,
                              bool is_head) {
  onc_buffer text = {0};
  onc_buffer_append(&text, onc_status_reason(onc_refusal_status(refusal)));
  onc_buffer_printf(&text, ": %s.\n", onc_refusal_cause(refusal));
  onc_account_refusal(connection->reactor->context, &connection->peer, exchange, refusal,
                      is_head ? 0 : text.len);
  return text;
}

static void close_exchange(onc_exchange *exchange, bool account) {
  onc_response_queue_close(&exchange->context->responses, &exchange->channel);
  onc_account_close(exchange);
  onc_client_leave(exchange->context, &exchange->client.ticket);
  if (exchange->observer) exchange->observer->closed(exchange->observer, exchange);
  if (account && onc_request_is_whole(exchange)) onc_account_end(exchange);
  onc_exchange_release(exchange);
}

void onc_request_close(onc_exchange *exchange) { close_exchange(exchange, true); }

void onc_request_forget(onc_exchange *exchange) {
  if (onc_request_is_whole(exchange)) onc_handler_withdraw(exchange);
  close_exchange(exchange, false);
}
