#include "http2/h2_share.h"

typedef struct {
  onc_exchange *exchange;
} place;

static place *places(const onc_h2_session *h2) { return (place *)(void *)h2->running.bytes; }

static size_t taken(const onc_h2_session *h2) { return h2->running.len / sizeof(place); }

static void vacate(onc_h2_session *h2, size_t index) {
  onc_exchange_release(places(h2)[index].exchange);
  places(h2)[index] = places(h2)[taken(h2) - 1];
  h2->running.len -= sizeof(place);
}

static bool has_room(const onc_h2_session *h2) {
  const onc_context *context = onc_h2_reactor(h2)->context;
  uint64_t limit = context->settings.http2_thread_limit;
  return taken(h2) == 0 || (limit > 0 ? taken(h2) < limit : taken(h2) + 1 < context->slot->gauges.ceiling);
}

static onc_refusal admit(onc_h2_session *h2, onc_exchange *exchange) {
  if (!onc_buffer_reserve(&h2->running, sizeof(place))) return ONC_NO_ROOM;
  onc_refusal refusal = onc_handler_pass_on(exchange->handler, exchange);
  if (refusal || exchange->job.long_poll) return refusal;
  h2->running.len += sizeof(place);
  places(h2)[taken(h2) - 1].exchange = onc_exchange_retain(exchange);
  return ONC_ACCEPTED;
}

/* A proxy's connection carries many clients. */
static bool claims(onc_handler *handler, const onc_exchange *exchange) {
  (void)handler;
  return exchange->request.http2 && !exchange->client.is_proxy;
}

static onc_refusal start(onc_handler *handler, onc_exchange *exchange) {
  (void)handler;
  onc_h2_stream *stream = onc_h2_stream_of(exchange->stream);
  if (onc_list_empty(&stream->h2->held) && has_room(stream->h2)) return admit(stream->h2, exchange);
  onc_list_append(&stream->h2->held, &exchange->job.link);
  onc_h2_wait(stream, ONC_WAIT_SHARE);
  return ONC_ACCEPTED;
}

static bool withdraw(onc_handler *handler, onc_exchange *exchange) {
  (void)handler;
  onc_unlink(&exchange->job.link);
  return true;
}

void onc_h2_share_handler_init(onc_handler *handler) {
  *handler = (onc_handler){.claims = claims, .start = start, .withdraw = withdraw};
}

void onc_h2_share_leave(onc_h2_session *h2, const onc_exchange *exchange) {
  for (size_t i = taken(h2); i-- > 0;)
    if (places(h2)[i].exchange == exchange) vacate(h2, i);
  if (!onc_list_empty(&h2->held)) onc_session_flush_soon(&h2->session);
}

/* Nothing tells this thread when the app is done with a request whose stream has gone, so it looks again
 * soon. */
void onc_h2_share_advance(onc_h2_session *h2) {
  bool abandoned = false;
  for (size_t i = taken(h2); i-- > 0;) {
    const onc_exchange *exchange = places(h2)[i].exchange;
    if (!exchange->channel.closed) continue;
    if (exchange->job.started == 0 || exchange->run.finished)
      vacate(h2, i);
    else
      abandoned = true;
  }
  if (abandoned && !onc_alarm_is_set(&h2->recount))
    onc_alarm_set(&h2->recount, onc_h2_reactor(h2), ONC_WAIT_PROBE);
  for (onc_link *link; has_room(h2) && (link = onc_list_shift(&h2->held));) {
    onc_exchange *exchange = ONC_OWNER(link, onc_exchange, job.link);
    onc_timer_stop(&onc_h2_stream_of(exchange->stream)->alarm.timer);
    onc_refusal refusal = admit(h2, exchange);
    if (refusal) exchange->stream->ops->refuse(exchange->stream, refusal);
  }
}

void onc_h2_share_destroy(onc_h2_session *h2) {
  while (taken(h2) > 0) vacate(h2, 0);
  onc_buffer_destroy(&h2->running);
}
