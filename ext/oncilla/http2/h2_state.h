/* What the parts of an HTTP/2 session share. I/O thread only.
 *
 * nghttp2 must not be entered from its own callbacks, and sending can end the session. So every step only
 * submits frames and asks for a flush, and the flush alone sends. */
#ifndef ONC_HTTP2_H2_STATE_H
#define ONC_HTTP2_H2_STATE_H

#include "connection/connection.h"
#include "http1/chunked.h"
#include "http2/h2_head.h"

typedef struct {
  onc_session session;
  struct nghttp2_session *framer;
  onc_link streams;
  uint64_t requests;
  onc_h2_head head;    /* The frames of one head come together, so only one can be unfinished. */
  uint64_t head_bytes; /* Of all its streams. They count against head_memory_limit. */

  onc_buffer running; /* References to the exchanges that take up its share of the threads. */
  onc_link held;      /* Exchanges that wait for that, by their jobs' links. */

  uint64_t frame_credit;
  onc_time credited;
  onc_time sent_data;
  enum { ONC_H2_SERVING, ONC_H2_WARNED, ONC_H2_LEAVING } phase; /* After no, one and both GOAWAY frames. */
  onc_alarm idle, farewell, recount;
} onc_h2_session;

/*   HEAD --> BODY --> ANSWERING        A refusal goes straight to ANSWERING, and any state to RESET. */
typedef struct {
  onc_link link;
  onc_stream stream;
  onc_h2_session *h2;
  int32_t id;
  enum { ONC_H2_HEAD, ONC_H2_BODY, ONC_H2_ANSWERING, ONC_H2_RESET } state;
  onc_exchange
      *exchange; /* One reference. NULL before the end of the head, and after a refusal or a reset. */
  uint64_t head_bytes;
  onc_buffer joined; /* Small pieces of a spooled body. */
  onc_alarm alarm;
  uint64_t progress; /* Bytes since that was set. */

  bool head_sent, between_events, app_chunks;
  onc_output body;
  uint64_t unreported; /* Of those bytes. The writer takes them to be unsent. */
  onc_chunked chunks;
  onc_ending ending;
} onc_h2_stream;

static inline onc_reactor *onc_h2_reactor(const onc_h2_session *h2) {
  return h2->session.connection->reactor;
}

static inline const onc_settings *onc_h2_settings(const onc_h2_session *h2) {
  return &onc_h2_reactor(h2)->context->settings;
}

static inline onc_h2_stream *onc_h2_stream_of(onc_stream *stream) {
  return ONC_OWNER(stream, onc_h2_stream, stream);
}

static inline void onc_h2_wait(onc_h2_stream *stream, onc_wait wait) {
  stream->progress = 0;
  onc_alarm_set(&stream->alarm, onc_h2_reactor(stream->h2), wait);
}

/* Sets the deadline, or renews it once enough bytes have moved. */
static inline void onc_h2_await_progress(onc_h2_stream *stream, onc_wait wait, uint64_t bytes) {
  stream->progress += bytes;
  if (!onc_alarm_is_set(&stream->alarm) || stream->alarm.wait != wait ||
      (bytes > 0 && onc_reactor_is_progress(onc_h2_reactor(stream->h2), wait, stream->progress)))
    onc_h2_wait(stream, wait);
}

#endif
