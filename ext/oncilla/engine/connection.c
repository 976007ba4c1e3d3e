#include "engine/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/receive.h"
#include "engine/record.h"
#include "engine/secure.h"
#include "engine/transmit.h"
#include "engine/tunnel.h"
#include "http/status.h"
#include "io/descriptor.h"

/* So much is always taken, so that clients with large heads cannot shut out ordinary ones. */
#define ORDINARY_HEAD ((uint64_t)8 * 1024)

static void on_ready(onc_watch *watch, unsigned events) {
  onc_connection *connection = ONC_OWNER(watch, onc_connection, watch);
  if (events & ONC_BROKEN) {
    /* Also reported once both sides have shut down, when bytes may still be unread. */
    (connection->state == ONC_LINGERING ? onc_receive : onc_connection_close)(connection);
    return;
  }
  if (events & ONC_WRITABLE) onc_transmit(connection);
  if (connection->state != ONC_CLOSED && (events & connection->listening_for)) onc_receive(connection);
}

/* Up to a tenth either way, so that connections opened together do not all end together. */
static onc_time jitter(onc_time duration, uint64_t seed) {
  int64_t thousandths = (int64_t)((seed * 0x9E3779B97F4A7C15U >> 32) % 201) - 100;
  return duration + duration / 1000 * thousandths;
}

onc_connection *onc_connection_open(onc_engine *engine, int fd, const onc_peer *peer, onc_tls_context *tls) {
  onc_connection *connection = malloc(sizeof *connection);
  if (connection) {
    onc_time lifetime = jitter(engine->settings.connection_age_limit, (uint64_t)(engine->now + fd));
    *connection = (onc_connection){.watch = {.ready = on_ready, .fd = fd},
                                   .engine = engine,
                                   .listening_for = ONC_READABLE,
                                   .retires = engine->now + lifetime,
                                   .peer = *peer};
  }
  if (!connection || (tls && !onc_secure_begin(connection, tls)) ||
      !onc_poller_set(engine->poller, &connection->watch, ONC_READABLE)) {
    if (connection) onc_secure_destroy(connection->secure);
    free(connection);
    onc_close(&fd);
    errno = ENOMEM;
    return NULL;
  }
  onc_list_append(&engine->connections, &connection->link);
  atomic_fetch_add_explicit(&engine->slot->connections, 1, memory_order_relaxed);
  onc_output_init(&connection->output, &engine->outputs.memory);
  onc_link_init(&connection->timer.link);
  onc_connection_wait(connection, ONC_WAIT_FIRST_BYTE);
  return connection;
}

static uint64_t with_head(const onc_connection *connection, size_t input) {
  return (uint64_t)input + (connection->exchange ? connection->exchange->request.head_len : 0);
}

bool onc_connection_may_hold(const onc_connection *connection, size_t input) {
  const onc_engine *engine = connection->engine;
  uint64_t wanted = with_head(connection, input);
  return wanted <= ORDINARY_HEAD || wanted <= connection->counted ||
         engine->head_memory - connection->counted + wanted <= engine->settings.head_memory_limit;
}

void onc_connection_recount(onc_connection *connection) {
  bool large = with_head(connection, connection->input.len) > ORDINARY_HEAD;
  connection->engine->head_memory -= connection->counted;
  connection->counted = large ? with_head(connection, connection->input.capacity) : 0;
  connection->engine->head_memory += connection->counted;
}

/* The app will never hear of this request, so nothing else would show that it came. */
static void note_drop(onc_connection *connection) {
  if (connection->engine->phase == ONC_HALTING) return;
  onc_count(&connection->engine->slot->totals.dropped, 1);
  onc_connection_report(connection, "Dropped", "its client left before it started");
}

static void let_go(onc_connection *connection, bool record) {
  onc_exchange *exchange = connection->exchange;
  if (!exchange) return;
  if (onc_dispatcher_withdraw(&connection->engine->dispatcher, exchange) && record) note_drop(connection);
  connection->exchange = NULL;
  onc_connection_recount(connection);
  onc_mailbox_hang_up(&connection->engine->mailbox, exchange);
  if (record && exchange->serial > 0) onc_record_hang_up(exchange);
  onc_exchange_release(exchange);
}

void onc_connection_end_exchange(onc_connection *connection) { let_go(connection, true); }

void onc_connection_drop_exchange(onc_connection *connection) { let_go(connection, false); }

int onc_connection_detach(onc_connection *connection) {
  if (connection->state == ONC_CLOSED) return -1;
  connection->state = ONC_CLOSED;
  onc_connection_end_exchange(connection);
  onc_poller_remove(connection->engine->poller, &connection->watch);
  onc_tunnel_close(connection);
  onc_timer_stop(&connection->timer);
  onc_unlink(&connection->link);
  atomic_fetch_sub_explicit(&connection->engine->slot->connections, 1, memory_order_relaxed);
  onc_list_append(&connection->engine->closed, &connection->link);
  return connection->watch.fd;
}

void onc_connection_close(onc_connection *connection) {
  int fd = onc_connection_detach(connection);
  onc_close(&fd);
}

void onc_connections_free_closed(onc_engine *engine) {
  for (onc_link *link; (link = onc_list_shift(&engine->closed));) {
    onc_connection *connection = ONC_OWNER(link, onc_connection, link);
    engine->head_memory -= connection->counted;
    onc_buffer_destroy(&connection->input);
    onc_output_destroy(&connection->output);
    onc_secure_destroy(connection->secure);
    free(connection->tunnel);
    free(connection);
  }
}

void onc_connection_answer(onc_connection *connection, int status, const char *type, onc_slice text) {
  const onc_request *request =
      connection->exchange ? &connection->exchange->request : &connection->parser.head.request;
  onc_buffer out = {0};
  onc_response response;
  onc_response_begin(&response, &out, status);
  onc_response_add_field(&response, &out, ONC_LITERAL("content-type"), onc_slice_of(type));
  if (status == 503) onc_response_add_field(&response, &out, ONC_LITERAL("retry-after"), ONC_LITERAL("1"));
  onc_response_end_with(&response, &out, request, false, text);
  onc_connection_drop_exchange(connection);
  onc_timer_stop(&connection->timer);
  connection->state = ONC_FLUSHING;
  connection->listening_for = 0;
  onc_transmit_bytes(connection, &out);
}

/* These lines take the GVL, which an overloaded worker can least spare. A second's worth passes at once. */
void onc_connection_complain(onc_connection *connection, const char *format, ...) {
  onc_engine *engine = connection->engine;
  onc_time per_second = (onc_time)engine->settings.refusal_log_limit;
  if (per_second == 0 || engine->next_refusal_notice >= engine->now + ONC_SECOND) {
    engine->refusals_unnoticed++;
    return;
  }
  engine->next_refusal_notice = onc_later(engine->next_refusal_notice, engine->now) + ONC_SECOND / per_second;
  char others[64] = "";
  if (engine->refusals_unnoticed > 0)
    snprintf(others, sizeof others, " %" PRIu64 " warnings before it were left out.",
             engine->refusals_unnoticed);
  engine->refusals_unnoticed = 0;
  char text[400];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  onc_engine_notice(engine, "%s%s", text, others);
}

void onc_connection_report(onc_connection *connection, const char *action, const char *reason) {
  char title[ONC_TITLE_SIZE] = "a request";
  if (connection->exchange) onc_exchange_title(connection->exchange, title);
  onc_connection_complain(connection, "%s %s from %s: %s.", action, title, connection->peer.address, reason);
}

void onc_connection_refuse(onc_connection *connection, onc_refusal refusal) {
  int status = onc_refusal_status(refusal);
  onc_buffer text = {0};
  onc_buffer_append(&text, onc_status_reason(status));
  onc_buffer_printf(&text, ": %s.\n", onc_refusal_cause(refusal));
  if (refusal != ONC_SLOW_APP) /* That has a line of its own. */
    onc_connection_complain(connection, "Refused a request from %s with %d: %s.", connection->peer.address,
                            status, onc_refusal_cause(refusal));
  onc_record_refusal(connection, refusal, text.len);
  onc_connection_answer(connection, status, "text/plain", onc_buffer_slice(&text));
  onc_buffer_destroy(&text);
}

void onc_connection_watch(onc_connection *connection) {
  if (connection->state == ONC_CLOSED) return;
  unsigned interest = connection->listening_for | (onc_connection_flushed(connection) ? 0U : ONC_WRITABLE);
  if (!onc_poller_set(connection->engine->poller, &connection->watch, interest))
    onc_connection_close(connection);
  else if (connection->state == ONC_TUNNELING)
    onc_tunnel_watch(connection);
}

void onc_connection_time_out(onc_connection *connection, onc_wait wait) {
  switch (wait) {
  case ONC_WAIT_HEAD: onc_connection_refuse(connection, ONC_SLOW_HEAD); break;
  case ONC_WAIT_BODY: onc_connection_refuse(connection, ONC_SLOW_BODY); break;
  case ONC_WAIT_WRITE: onc_transmit_or_give_up(connection); break;
  case ONC_WAIT_START:
    if (!onc_dispatcher_withdraw(&connection->engine->dispatcher, connection->exchange)) break;
    note_drop(connection);
    onc_connection_close(connection);
    break;
  default:
    if (wait != ONC_WAIT_CLOSE) onc_secure_end(connection);
    onc_connection_close(connection);
  }
}
