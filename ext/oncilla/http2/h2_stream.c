#include "http2/h2_stream.h"

#ifdef ONC_NGHTTP2

#include <nghttp2/nghttp2.h>
#include <stdlib.h>

#include "connection/requests.h"
#include "exchange/accounting.h"
#include "http2/h2_output.h"
#include "http2/h2_share.h"

/* A connection may always hold so much, so that clients with large heads cannot shut out ordinary ones. */
#define ORDINARY_HEADS ((uint64_t)32 * 1024)

/* Ending. */

static onc_exchange *take_exchange(onc_h2_stream *stream) {
  onc_exchange *exchange = stream->exchange;
  stream->exchange = NULL;
  stream->h2->head_bytes -= stream->head_bytes;
  onc_budget_give_back(&onc_h2_reactor(stream->h2)->head_memory, stream->head_bytes);
  stream->head_bytes = 0;
  onc_buffer_destroy(&stream->joined);
  onc_timer_stop(&stream->alarm.timer);
  return exchange;
}

static void let_go(onc_h2_stream *stream) {
  onc_exchange *exchange = take_exchange(stream);
  onc_output_destroy(&stream->body);
  if (!exchange) return;
  if (stream->ending == ONC_END_OPEN) {
    atomic_store(&exchange->client_closed, true);
    onc_request_drop_if_waiting(exchange, onc_h2_reactor(stream->h2));
  }
  onc_request_close(exchange);
}

void onc_h2_stream_close(onc_h2_stream *stream) {
  if (stream->state == ONC_H2_HEAD && stream->link.next == &stream->h2->streams)
    onc_h2_head_destroy(&stream->h2->head);
  let_go(stream);
  onc_unlink(&stream->link);
  free(stream);
}

void onc_h2_stream_reset(onc_h2_stream *stream, uint32_t error) {
  if (stream->state == ONC_H2_RESET) return;
  stream->state = ONC_H2_RESET;
  let_go(stream);
  nghttp2_submit_rst_stream(stream->h2->framer, 0, stream->id, error);
  onc_session_flush_soon(&stream->h2->session);
}

static void flush_or_reset(onc_h2_stream *stream, uint32_t error) {
  if (error) onc_h2_stream_reset(stream, error);
  onc_session_flush_soon(&stream->h2->session);
}

static void refuse_request(onc_h2_stream *stream, onc_request request, onc_refusal refusal) {
  onc_exchange *exchange = take_exchange(stream);
  onc_buffer text = onc_request_refuse(stream->h2->session.connection, exchange, refusal, request.is_head);
  if (exchange) onc_request_forget(exchange);
  stream->state = ONC_H2_ANSWERING;
  flush_or_reset(stream, onc_h2_output_own(stream, &request, onc_refusal_status(refusal), &text));
}

static void refuse(onc_h2_stream *stream, onc_refusal refusal) {
  refuse_request(stream, stream->exchange->request, refusal);
}

/* Receiving. */

/* A few bytes of HPACK can stand for a large field, again and again. */
void onc_h2_stream_add_field(onc_h2_stream *stream, onc_slice name, onc_slice value) {
  onc_h2_session *h2 = stream->h2;
  if (stream->state != ONC_H2_HEAD || h2->head.refusal) return;
  onc_budget *memory = &onc_h2_reactor(h2)->head_memory;
  onc_h2_head_add(&h2->head, &onc_h2_settings(h2)->limits, name, value);
  if (h2->head.refusal) return;
  uint64_t more = name.len + value.len, total = h2->head_bytes + more;
  if (total > onc_h2_settings(h2)->http2_head_limit) h2->head.refusal = ONC_MANY_HEADS;
  if (total > ORDINARY_HEADS && !onc_budget_has_room(memory, more)) h2->head.refusal = ONC_HEADS_FULL;
  onc_budget_charge(memory, more);
  stream->head_bytes += more;
  h2->head_bytes = total;
}

static void open_exchange(onc_h2_stream *stream, onc_request request, onc_slice head, bool body_follows) {
  request.chunked = body_follows && !request.has_length;
  onc_refusal refusal =
      onc_request_open(stream->h2->session.connection, &stream->stream, &request, head, &stream->exchange);
  stream->state = ONC_H2_BODY;
  if (refusal) {
    refuse_request(stream, request, refusal);
  } else if (body_follows) {
    if (request.expects_continue) onc_h2_output_continue(stream);
    onc_h2_wait(stream, ONC_WAIT_BODY);
  }
}

/* RFC 9113 7: after HTTP_1_1_REQUIRED, a client repeats its request in that. */
void onc_h2_stream_end_head(onc_h2_stream *stream, bool body_follows) {
  if (stream->state != ONC_H2_HEAD) return;
  const onc_settings *settings = onc_h2_settings(stream->h2);
  onc_buffer *text = &onc_h2_reactor(stream->h2)->outgoing;
  onc_request request;
  onc_buffer_clear(text);
  onc_refusal refusal = onc_h2_head_finish(&stream->h2->head, &settings->limits, text, &request);
  onc_h2_head_destroy(&stream->h2->head);
  if (refusal)
    refuse_request(stream, request, refusal);
  else if (request.is_connect || onc_request_is_under(&request, text->bytes, settings->http1_paths))
    onc_h2_stream_reset(stream, NGHTTP2_HTTP_1_1_REQUIRED);
  else
    open_exchange(stream, request, onc_buffer_slice(text), body_follows);
}

/* False once it has refused the request. */
static bool store_body(onc_h2_stream *stream, onc_slice data) {
  if (onc_request_add_to_body(stream->exchange, &stream->joined, data)) return true;
  refuse(stream, ONC_NO_ROOM);
  return false;
}

/* nghttp2 reopens the window by as much as the spool has taken here. */
void onc_h2_stream_add_data(onc_h2_stream *stream, onc_slice data) {
  if (stream->state != ONC_H2_BODY) return;
  const onc_upload *body = &stream->exchange->body;
  onc_h2_await_progress(stream, ONC_WAIT_BODY, data.len);
  if (body->len + stream->joined.len + data.len > onc_h2_settings(stream->h2)->limits.body)
    refuse(stream, ONC_LARGE_BODY);
  else
    store_body(stream, data);
}

void onc_h2_stream_end_request(onc_h2_stream *stream) {
  if (stream->state != ONC_H2_BODY) return;
  if (stream->joined.len > 0 && !store_body(stream, (onc_slice){0})) return;
  onc_exchange *exchange = stream->exchange;
  stream->state = ONC_H2_ANSWERING;
  onc_timer_stop(&stream->alarm.timer);
  onc_request_note_arrival(exchange, onc_h2_reactor(stream->h2), (onc_hand_off_history){0});
  onc_refusal refusal = exchange->handler->start(exchange->handler, exchange);
  if (refusal) refuse(stream, refusal);
}

/* Deadlines. */

/* Otherwise it only waits for its turn, or for a socket that has a deadline of its own. */
static bool window_stays_shut(const onc_h2_stream *stream) {
  const onc_h2_session *h2 = stream->h2;
  return nghttp2_session_get_stream_remote_window_size(h2->framer, stream->id) <= 0 ||
         (onc_connection_flushed(h2->session.connection) &&
          onc_h2_reactor(h2)->now - h2->sent_data >= onc_h2_settings(h2)->write_timeout);
}

static void give_up_on_reader(onc_h2_stream *stream) {
  if (stream->exchange)
    onc_account_truncation(stream->exchange, "its client kept the window shut for write_timeout");
  onc_h2_stream_reset(stream, NGHTTP2_CANCEL);
}

/* No other frame may come before the end of a head, so an unfinished one ends the connection. */
static void time_out(onc_alarm *alarm) {
  onc_h2_stream *stream = ONC_OWNER(alarm, onc_h2_stream, alarm);
  onc_session_flush_soon(&stream->h2->session);
  switch (alarm->wait) {
  case ONC_WAIT_HEAD: nghttp2_session_terminate_session(stream->h2->framer, NGHTTP2_ENHANCE_YOUR_CALM); break;
  case ONC_WAIT_BODY: refuse(stream, onc_request_slowness(stream->progress)); break;
  case ONC_WAIT_SHARE: refuse(stream, ONC_LONG_WAIT); break;
  case ONC_WAIT_HEARTBEAT: onc_h2_output_heartbeat(stream); break;
  default:
    if (window_stays_shut(stream))
      give_up_on_reader(stream);
    else
      onc_h2_wait(stream, ONC_WAIT_WRITE);
  }
}

/* What the exchange calls. */

static void respond(onc_stream *stream) {
  flush_or_reset(onc_h2_stream_of(stream), onc_h2_output_collect(onc_h2_stream_of(stream)));
}

static void refuse_stream(onc_stream *stream, onc_refusal refusal) {
  refuse(onc_h2_stream_of(stream), refusal);
}

static void reset_stream(onc_stream *stream) {
  onc_h2_stream_reset(onc_h2_stream_of(stream), NGHTTP2_INTERNAL_ERROR);
}

static int socket_of_stream(onc_stream *stream) {
  return onc_h2_stream_of(stream)->h2->session.connection->watch.fd;
}

onc_h2_stream *onc_h2_stream_open(onc_h2_session *h2, int32_t id) {
  static const onc_stream_ops ops = {respond, refuse_stream, reset_stream, socket_of_stream};
  onc_h2_stream *stream = malloc(sizeof *stream);
  if (!stream) return NULL;
  *stream = (onc_h2_stream){.stream.ops = &ops, .h2 = h2, .id = id};
  onc_h2_head_destroy(&h2->head);
  onc_output_init(&stream->body, &onc_h2_reactor(h2)->context->outputs.memory);
  onc_alarm_init(&stream->alarm, time_out);
  onc_h2_wait(stream, ONC_WAIT_HEAD);
  onc_list_append(&h2->streams, &stream->link);
  return stream;
}

#endif
