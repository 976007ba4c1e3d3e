#include "http2/h2_session.h"

#ifdef ONC_NGHTTP2

#include <nghttp2/nghttp2.h>
#include <stdlib.h>

#include "connection/requests.h"
#include "http2/h2_share.h"
#include "http2/h2_stream.h"

#define BATCH ((size_t)48 * 1024) /* With one more frame, about what TLS encrypts at a time. */
#define BATCHES_PER_TURN 4
#define LARGEST_FRAME 16384
#define LARGEST_RESPONSE_HEAD ((size_t)1024 * 1024)
/* A client earns http2_frame_limit anew in this time. */
#define CREDIT_PERIOD (30 * ONC_SECOND)
/* Longer than a burst. */
#define LASTING_OVERLOAD ONC_SECOND

static onc_h2_session *h2_of(onc_session *session) { return ONC_OWNER(session, onc_h2_session, session); }

static onc_h2_stream *stream_at(onc_link *link) { return ONC_OWNER(link, onc_h2_stream, link); }

static onc_h2_stream *find(nghttp2_session *framer, int32_t id) {
  return nghttp2_session_get_stream_user_data(framer, id);
}

/* Leaving in two steps (RFC 9113 6.8). Requests that were on their way have arrived once a PING is answered.
 */

static void retire(onc_session *session) {
  onc_h2_session *h2 = h2_of(session);
  if (h2->phase != ONC_H2_SERVING) return;
  onc_alarm_set(&h2->farewell, onc_h2_reactor(h2), ONC_WAIT_LAST_REQUEST);
  /* HAProxy fails the request that it opened a connection for, if a GOAWAY comes first. */
  if (h2->requests == 0) return;
  h2->phase = ONC_H2_WARNED;
  nghttp2_submit_shutdown_notice(h2->framer);
  onc_session_flush_soon(session);
}

static void leave(onc_h2_session *h2) {
  if (h2->phase == ONC_H2_LEAVING) return;
  h2->phase = ONC_H2_LEAVING;
  onc_timer_stop(&h2->farewell.timer);
  nghttp2_submit_goaway(h2->framer, 0, nghttp2_session_get_last_proc_stream_id(h2->framer), NGHTTP2_NO_ERROR,
                        NULL, 0);
  onc_session_flush_soon(&h2->session);
}

/* A connection cannot move, but its client can come again, and is then accepted by a worker with room. */
static bool eases_worker(onc_reactor *reactor) {
  onc_context *context = reactor->context;
  bool overloaded = context->settings.hand_off && onc_slot_backlogged(context->slot) &&
                    context->slot->connections > 1 &&
                    onc_scoreboard_has_better(context->shared.scores, context->slot, true);
  if (overloaded && reactor->overloaded_since == 0) reactor->overloaded_since = reactor->now;
  bool lasts = overloaded && reactor->now - reactor->overloaded_since >= LASTING_OVERLOAD;
  if (!overloaded || lasts) reactor->overloaded_since = 0;
  return lasts;
}

static void count_request(onc_h2_session *h2) {
  onc_reactor *reactor = onc_h2_reactor(h2);
  const onc_settings *settings = onc_h2_settings(h2);
  onc_timer_stop(&h2->idle.timer);
  if (++h2->requests >= settings->max_keep_alive || !settings->enable_keep_alives ||
      reactor->phase != ONC_SERVING || reactor->now >= h2->session.connection->retires ||
      (h2->phase == ONC_H2_SERVING && eases_worker(reactor)))
    retire(&h2->session);
}

/* Floods. Each request, PING and the like takes a credit, and only time and whole responses give any back. So
 * one count covers resets, whoever sends them, and replies that a client provokes and never reads. */

static void earn(onc_h2_session *h2, uint64_t credit) {
  uint64_t limit = onc_h2_settings(h2)->http2_frame_limit;
  h2->frame_credit = credit < limit - h2->frame_credit ? h2->frame_credit + credit : limit;
}

static bool is_free(const nghttp2_frame_hd *frame) {
  if (frame->type == NGHTTP2_DATA) return frame->length > 0 || (frame->flags & NGHTTP2_FLAG_END_STREAM);
  return frame->type == NGHTTP2_WINDOW_UPDATE || frame->type == NGHTTP2_CONTINUATION ||
         frame->type == NGHTTP2_RST_STREAM;
}

static int on_begin_frame(nghttp2_session *framer, const nghttp2_frame_hd *frame, void *argument) {
  (void)framer;
  onc_h2_session *h2 = argument;
  if (is_free(frame)) return 0;
  onc_time each = CREDIT_PERIOD / (onc_time)onc_h2_settings(h2)->http2_frame_limit;
  onc_time earned = (onc_h2_reactor(h2)->now - h2->credited) / each;
  earn(h2, (uint64_t)earned);
  h2->credited += earned * each;
  if (h2->frame_credit == 0) return NGHTTP2_ERR_CALLBACK_FAILURE;
  h2->frame_credit--;
  return 0;
}

/* What nghttp2 calls. */

static int on_begin_headers(nghttp2_session *framer, const nghttp2_frame *frame, void *argument) {
  if (frame->headers.cat != NGHTTP2_HCAT_REQUEST) return 0;
  /* nghttp2 takes streams until the GOAWAY has been sent, and that tells the client to repeat them. */
  if (((const onc_h2_session *)argument)->phase == ONC_H2_LEAVING) {
    nghttp2_submit_rst_stream(framer, 0, frame->hd.stream_id, NGHTTP2_REFUSED_STREAM);
    return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
  }
  onc_h2_stream *stream = onc_h2_stream_open(argument, frame->hd.stream_id);
  if (!stream) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
  nghttp2_session_set_stream_user_data(framer, stream->id, stream);
  count_request(argument);
  return 0;
}

static int on_header(nghttp2_session *framer, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_len, const uint8_t *value, size_t value_len, uint8_t flags, void *argument) {
  (void)flags, (void)argument;
  onc_h2_stream *stream = find(framer, frame->hd.stream_id);
  if (stream)
    onc_h2_stream_add_field(stream, (onc_slice){(const char *)name, name_len},
                            (onc_slice){(const char *)value, value_len});
  return 0;
}

/* RFC 9113 8.2.1. Some versions of nghttp2 would drop the field, and go on with the request. */
static int on_invalid_header(nghttp2_session *framer, const nghttp2_frame *frame, const uint8_t *name,
                             size_t name_len, const uint8_t *value, size_t value_len, uint8_t flags,
                             void *argument) {
  (void)framer, (void)frame, (void)name, (void)name_len, (void)value, (void)value_len, (void)flags,
      (void)argument;
  return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

static int on_data(nghttp2_session *framer, uint8_t flags, int32_t id, const uint8_t *data, size_t len,
                   void *argument) {
  (void)flags, (void)argument;
  onc_h2_stream *stream = find(framer, id);
  if (stream && len > 0) onc_h2_stream_add_data(stream, (onc_slice){(const char *)data, len});
  return 0;
}

static bool carries_message(const nghttp2_frame *frame) {
  return frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA;
}

static int on_frame(nghttp2_session *framer, const nghttp2_frame *frame, void *argument) {
  onc_h2_session *h2 = argument;
  if (frame->hd.type == NGHTTP2_PING && (frame->hd.flags & NGHTTP2_FLAG_ACK) && h2->phase == ONC_H2_WARNED)
    leave(h2);
  onc_h2_stream *stream = carries_message(frame) ? find(framer, frame->hd.stream_id) : NULL;
  if (!stream) return 0;
  bool ends = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
  if (frame->hd.type == NGHTTP2_HEADERS) onc_h2_stream_end_head(stream, !ends);
  if (ends) onc_h2_stream_end_request(stream);
  return 0;
}

/* nghttp2 would send a PING ahead of a GOAWAY that waits. RFC 9113 8.1: after an early answer, a reset
 * without an error stops the upload. */
static int on_frame_sent(nghttp2_session *framer, const nghttp2_frame *frame, void *argument) {
  onc_h2_session *h2 = argument;
  if (frame->hd.type == NGHTTP2_GOAWAY && h2->phase == ONC_H2_WARNED) nghttp2_submit_ping(framer, 0, NULL);
  if (!carries_message(frame) || !(frame->hd.flags & NGHTTP2_FLAG_END_STREAM)) return 0;
  earn(h2, 3); /* Clients also send a PING or a change of priority with some requests. */
  if (nghttp2_session_get_stream_remote_close(framer, frame->hd.stream_id) == 0)
    nghttp2_submit_rst_stream(framer, 0, frame->hd.stream_id, NGHTTP2_NO_ERROR);
  return 0;
}

static int on_frame_not_sent(nghttp2_session *framer, const nghttp2_frame *frame, int error, void *argument) {
  (void)error, (void)argument;
  onc_h2_stream *stream = frame->hd.type == NGHTTP2_HEADERS ? find(framer, frame->hd.stream_id) : NULL;
  if (stream) onc_h2_stream_reset(stream, NGHTTP2_INTERNAL_ERROR);
  return 0;
}

static int on_stream_close(nghttp2_session *framer, int32_t id, uint32_t error, void *argument) {
  (void)error, (void)argument;
  onc_h2_stream *stream = find(framer, id);
  nghttp2_session_set_stream_user_data(framer, id, NULL);
  if (stream) onc_h2_stream_close(stream);
  return 0;
}

/* What the connection calls. */

/* nghttp2 cannot be used after such an error, so the GOAWAY is written here. */
static void fail(onc_h2_session *h2, ssize_t error) {
  onc_connection *connection = h2->session.connection;
  uint32_t last = (uint32_t)nghttp2_session_get_last_proc_stream_id(h2->framer);
  char goaway[17] = {[2] = 8, [3] = NGHTTP2_GOAWAY};
  for (int i = 0; i < 4; i++) goaway[9 + i] = (char)(last >> (24 - 8 * i));
  goaway[16] = error == NGHTTP2_ERR_BAD_CLIENT_MAGIC ? NGHTTP2_PROTOCOL_ERROR : NGHTTP2_ENHANCE_YOUR_CALM;
  onc_log_client_error(&connection->reactor->context->notices, "Closed an HTTP/2 connection from %s: %s.",
                       connection->peer.address,
                       error == NGHTTP2_ERR_CALLBACK_FAILURE ? "it sent more frames than http2_frame_limit"
                                                             : nghttp2_strerror((int)error));
  onc_connection_send(connection, (onc_slice){goaway, sizeof goaway});
  onc_connection_finish(connection, false);
}

static onc_slice receive(onc_session *session, onc_slice bytes) {
  onc_session_flush_soon(session);
  ssize_t result = nghttp2_session_mem_recv(h2_of(session)->framer, (const uint8_t *)bytes.bytes, bytes.len);
  if (result < 0) fail(h2_of(session), result);
  return (onc_slice){0};
}

/* Returns whether there may be more, and the session is still there. */
static bool send_batch(onc_h2_session *h2) {
  onc_connection *connection = h2->session.connection;
  onc_buffer *out = &connection->reactor->outgoing;
  onc_buffer_clear(out);
  const uint8_t *frame;
  ssize_t len = 0;
  while (out->len < BATCH && !out->failed && (len = nghttp2_session_mem_send(h2->framer, &frame)) > 0)
    onc_buffer_append(out, (onc_slice){(const char *)frame, (size_t)len});
  if (len < 0 || out->failed)
    onc_connection_reset(connection);
  else if (out->len > 0)
    onc_connection_send(connection, onc_buffer_slice(out));
  return len > 0 && connection->session;
}

static void flush(onc_session *session) {
  onc_h2_session *h2 = h2_of(session);
  onc_connection *connection = session->connection;
  onc_h2_share_advance(h2);
  bool more = true;
  for (int i = 0; i < BATCHES_PER_TURN && more && onc_connection_flushed(connection); i++)
    more = send_batch(h2);
  if (!connection->session || !onc_connection_flushed(connection)) return;
  if (more)
    onc_session_flush_soon(session);
  else if (!nghttp2_session_want_read(h2->framer) && !nghttp2_session_want_write(h2->framer))
    onc_connection_finish(connection, true);
  else if (onc_list_empty(&h2->streams) && !onc_alarm_is_set(&h2->idle))
    onc_alarm_set(&h2->idle, connection->reactor,
                  h2->requests > 0 ? ONC_WAIT_NEXT_REQUEST : ONC_WAIT_FIRST_BYTE);
}

static void on_sent(onc_session *session) { onc_session_flush_soon(session); }

static void end_of_input(onc_session *session) { onc_connection_close_idle(session->connection); }

static void end(onc_session *session) {
  onc_h2_session *h2 = h2_of(session);
  ONC_EACH(link, &h2->streams) onc_h2_stream_close(stream_at(link));
  onc_h2_share_destroy(h2);
  onc_h2_head_destroy(&h2->head);
  onc_timer_stop(&h2->idle.timer);
  onc_timer_stop(&h2->farewell.timer);
  onc_timer_stop(&h2->recount.timer);
  nghttp2_session_del(h2->framer);
}

static bool streaming(const onc_h2_stream *stream) {
  return stream->exchange && stream->exchange->channel.open_ended;
}

static void count(const onc_session *session, onc_drain_counts *counts) {
  const onc_h2_session *h2 = (const onc_h2_session *)session;
  ONC_EACH(link, &h2->streams) { ++*(streaming(stream_at(link)) ? &counts->streams : &counts->requests); }
  if (onc_list_empty(&h2->streams))
    ++*(onc_connection_flushed(session->connection) ? &counts->idle : &counts->requests);
}

/* The connection may be closed next, so the resets leave at once. */
static void cut_off(onc_session *session, onc_time before, bool streams, onc_buffer *titles) {
  bool any = false;
  ONC_EACH(link, &h2_of(session)->streams) {
    onc_h2_stream *stream = stream_at(link);
    if (!onc_request_is_cut_off(stream->exchange, before, streams, titles)) continue;
    onc_h2_stream_reset(stream, NGHTTP2_CANCEL);
    any = true;
  }
  if (any) send_batch(h2_of(session));
}

static void on_idle(onc_alarm *alarm) { leave(ONC_OWNER(alarm, onc_h2_session, idle)); }

static void on_farewell(onc_alarm *alarm) { leave(ONC_OWNER(alarm, onc_h2_session, farewell)); }

static void on_recount(onc_alarm *alarm) {
  onc_session_flush_soon(&ONC_OWNER(alarm, onc_h2_session, recount)->session);
}

/* Starting. */

static bool create_framer(onc_h2_session *h2, const onc_settings *settings) {
  nghttp2_session_callbacks *calls = NULL;
  nghttp2_option *options = NULL;
  bool created = nghttp2_session_callbacks_new(&calls) == 0 && nghttp2_option_new(&options) == 0;
  if (created) {
    nghttp2_session_callbacks_set_on_begin_frame_callback(calls, on_begin_frame);
    nghttp2_session_callbacks_set_on_begin_headers_callback(calls, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(calls, on_header);
    nghttp2_session_callbacks_set_on_invalid_header_callback(calls, on_invalid_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(calls, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(calls, on_frame);
    nghttp2_session_callbacks_set_on_frame_send_callback(calls, on_frame_sent);
    nghttp2_session_callbacks_set_on_frame_not_send_callback(calls, on_frame_not_sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(calls, on_stream_close);
    nghttp2_option_set_no_closed_streams(options, 1);
    nghttp2_option_set_max_continuations(options, settings->limits.head / LARGEST_FRAME + 1);
    nghttp2_option_set_max_send_header_block_length(options, LARGEST_RESPONSE_HEAD);
    created = nghttp2_session_server_new2(&h2->framer, calls, h2, options) == 0;
  }
  nghttp2_session_callbacks_del(calls);
  nghttp2_option_del(options);
  return created;
}

/* RFC 8441 is not offered, so that browsers open a WebSocket on a connection that the app can hijack. */
static bool greet(nghttp2_session *framer, const onc_settings *settings) {
  nghttp2_settings_entry entries[] = {
      {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, (uint32_t)settings->http2_stream_limit},
      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, (uint32_t)settings->http2_window},
      {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE,
       settings->limits.head < INT32_MAX ? (uint32_t)settings->limits.head : INT32_MAX},
      {NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1}};
  return nghttp2_submit_settings(framer, 0, entries, ONC_COUNT(entries)) == 0 &&
         nghttp2_session_set_local_window_size(framer, 0, 0, (int32_t)settings->http2_window) == 0;
}

onc_slice onc_h2_take_over(onc_connection *connection, onc_slice bytes) {
  static const onc_protocol protocol = {.receive = receive,
                                        .end_of_input = end_of_input,
                                        .sent = on_sent,
                                        .end = end,
                                        .count = count,
                                        .cut_off = cut_off,
                                        .flush = flush,
                                        .retire = retire};
  onc_reactor *reactor = connection->reactor;
  const onc_settings *settings = &reactor->context->settings;
  onc_h2_session *h2 = calloc(1, sizeof *h2);
  if (!h2 || !create_framer(h2, settings) || !greet(h2->framer, settings)) {
    if (h2) nghttp2_session_del(h2->framer);
    free(h2);
    onc_connection_close(connection);
    return (onc_slice){0};
  }
  h2->session.protocol = &protocol;
  h2->frame_credit = settings->http2_frame_limit;
  h2->credited = h2->sent_data = reactor->now;
  onc_link_init(&h2->streams);
  onc_link_init(&h2->held);
  onc_alarm_init(&h2->idle, on_idle);
  onc_alarm_init(&h2->farewell, on_farewell);
  onc_alarm_init(&h2->recount, on_recount);
  onc_connection_switch(connection, &h2->session);
  if (reactor->phase != ONC_SERVING) retire(&h2->session);
  return receive(&h2->session, bytes);
}

const char *onc_h2_version(void) { return nghttp2_version(0)->version_str; }

#else

onc_slice onc_h2_take_over(onc_connection *connection, onc_slice bytes) {
  (void)bytes;
  onc_connection_close(connection);
  return (onc_slice){0};
}

const char *onc_h2_version(void) { return NULL; }

#endif
