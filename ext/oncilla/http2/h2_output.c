#include "http2/h2_output.h"

#ifdef ONC_NGHTTP2

#include <errno.h>
#include <nghttp2/nghttp2.h>

#include "exchange/accounting.h"
#include "http/date.h"
#include "http2/h2_share.h"

/* Heads. */

static void add_field(onc_buffer *list, onc_slice name, onc_slice value) {
  nghttp2_nv field = {(uint8_t *)name.bytes, (uint8_t *)value.bytes, name.len, value.len,
                      NGHTTP2_NV_FLAG_NONE};
  onc_buffer_append(list, (onc_slice){(const char *)&field, sizeof field});
}

/* RFC 9113 8.2.2 */
static bool describes_connection(onc_slice name) {
  return ONC_SPELLS(name, "connection") || ONC_SPELLS(name, "keep-alive") ||
         ONC_SPELLS(name, "proxy-connection") || ONC_SPELLS(name, "transfer-encoding") ||
         ONC_SPELLS(name, "upgrade") || ONC_SPELLS(name, "te");
}

/* nghttp2 copies the fields, and puts their names in lowercase. A final head with no `body` ends the stream.
 */
static uint32_t submit_head(onc_h2_stream *stream, int status, onc_slice lines,
                            const nghttp2_data_provider *body) {
  char digits[] = {(char)('0' + status / 100), (char)('0' + status / 10 % 10), (char)('0' + status % 10)};
  onc_buffer list = {0};
  add_field(&list, ONC_LITERAL(":status"), (onc_slice){digits, sizeof digits});
  for (onc_slice name, value; onc_next_field(&lines, &name, &value);)
    if (!describes_connection(name)) add_field(&list, name, value);
  const nghttp2_nv *fields = (const void *)list.bytes;
  size_t count = list.len / sizeof *fields;
  nghttp2_session *framer = stream->h2->framer;
  bool failed =
      list.failed || (status < 200 ? nghttp2_submit_headers(framer, 0, stream->id, NULL, fields, count, NULL)
                                   : nghttp2_submit_response(framer, stream->id, fields, count, body));
  onc_buffer_destroy(&list);
  return failed ? NGHTTP2_INTERNAL_ERROR : 0;
}

static void add_own_lines(onc_buffer *lines, const onc_response *response) {
  if (response->length != ONC_LENGTH_UNKNOWN) {
    ONC_APPEND(lines, "content-length: ");
    onc_buffer_append_decimal(lines, response->length);
    ONC_APPEND(lines, "\r\n");
  }
  if (response->has_date) return;
  ONC_APPEND(lines, "date: ");
  onc_buffer_append(lines, onc_http_date(time(NULL)));
  ONC_APPEND(lines, "\r\n");
}

/* Bodies. */

static void report_sent(onc_h2_stream *stream) {
  onc_exchange *exchange = stream->exchange;
  if (!exchange || stream->unreported <= stream->body.len) return;
  onc_response_queue_report_sent(&exchange->context->responses, &exchange->channel,
                                 stream->unreported - stream->body.len);
  stream->unreported = stream->body.len;
}

/* Moves what has been posted to the stream's body. The caller destroys the rest. */
static void collect(onc_h2_stream *stream, onc_posted *posted) {
  onc_exchange *exchange = stream->exchange;
  const onc_response *response = &posted->response;
  onc_response_queue_collect(&exchange->context->responses, &exchange->channel, posted);
  bool falls_short =
      response->has_body && response->length != ONC_LENGTH_UNKNOWN && response->body_bytes < response->length;
  stream->ending = posted->ending == ONC_END_COMPLETE && falls_short ? ONC_END_ABORT : posted->ending;
  stream->between_events = onc_response_between_events(response);
  stream->app_chunks = response->app_chunks && response->has_body;
  stream->unreported += posted->bytes.len;
  onc_output_move(&stream->body, &posted->bytes);
  if (stream->ending != ONC_END_OPEN || exchange->streaming) onc_h2_share_leave(stream->h2, exchange);
}

/* While the window is shut, output stays in the queue, where small pieces grow together. */
static void refill(onc_h2_stream *stream) {
  if (!stream->exchange || !onc_output_empty(&stream->body) || stream->ending != ONC_END_OPEN) return;
  onc_posted posted;
  collect(stream, &posted);
  onc_posted_destroy(&posted);
}

static void await_reader(onc_h2_stream *stream, uint64_t sent) {
  if (!onc_output_empty(&stream->body) || stream->ending != ONC_END_OPEN)
    onc_h2_await_progress(stream, ONC_WAIT_WRITE, sent);
  else if (stream->between_events)
    onc_h2_wait(stream, ONC_WAIT_HEARTBEAT);
  else
    onc_timer_stop(&stream->alarm.timer);
}

/* Rails 7 frames a streamed page by itself. Leaves the data alone in `bytes`, and returns its length or -1.
 */
static ssize_t remove_chunking(onc_h2_stream *stream, char *bytes, size_t len) {
  const onc_limits limits = {.head = UINT32_MAX, .body = INT64_MAX};
  size_t kept = 0;
  for (onc_slice input = {bytes, len}, data; input.len > 0 && stream->chunks.state != ONC_CHUNK_DONE;
       kept += data.len) {
    if (onc_chunked_decode(&stream->chunks, &limits, &input, &data)) return -1;
    if (data.len > 0) memmove(bytes + kept, data.bytes, data.len);
  }
  return (ssize_t)kept;
}

static ssize_t take_body(onc_h2_stream *stream, char *into, size_t room) {
  ssize_t count = 0;
  while (count == 0 && !onc_output_empty(&stream->body)) {
    errno = 0;
    size_t len = onc_output_read(&stream->body, into, room);
    if (len == 0 && errno == ESTALE && stream->exchange)
      onc_account_truncation(stream->exchange, "its file was rewritten while it was being sent");
    count = len == 0 ? -1 : stream->app_chunks ? remove_chunking(stream, into, len) : (ssize_t)len;
    report_sent(stream);
    refill(stream);
  }
  return count;
}

static bool is_complete(const onc_h2_stream *stream) {
  return onc_output_empty(&stream->body) && stream->ending == ONC_END_COMPLETE &&
         (!stream->app_chunks || stream->chunks.state == ONC_CHUNK_DONE);
}

/* A failure makes nghttp2 reset the stream, so a body that is cut short never looks whole. */
static ssize_t read_body(nghttp2_session *framer, int32_t id, uint8_t *into, size_t room, uint32_t *flags,
                         nghttp2_data_source *source, void *session) {
  (void)framer, (void)id, (void)session;
  onc_h2_stream *stream = source->ptr;
  if (stream->state == ONC_H2_RESET) return NGHTTP2_ERR_DEFERRED;
  ssize_t count = take_body(stream, (char *)into, room);
  if (count < 0) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
  if (count > 0) stream->h2->sent_data = onc_h2_reactor(stream->h2)->now;
  await_reader(stream, (uint64_t)count);
  if (is_complete(stream))
    *flags |= NGHTTP2_DATA_FLAG_EOF;
  else if (count == 0)
    return stream->ending == ONC_END_OPEN ? NGHTTP2_ERR_DEFERRED : NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
  return count;
}

/* Responses. */

/* Streams take turns, as HTTP/1's connections do. In order of arrival, a download would hold up a page. */
static uint32_t begin_response(onc_h2_stream *stream, const onc_response *response, onc_buffer *lines) {
  nghttp2_data_provider body = {.source.ptr = stream, .read_callback = read_body};
  nghttp2_extpri in_turn = {.urgency = NGHTTP2_EXTPRI_DEFAULT_URGENCY, .inc = 1};
  nghttp2_session_change_extpri_stream_priority(stream->h2->framer, stream->id, &in_turn, 1);
  add_own_lines(lines, response);
  stream->head_sent = true;
  await_reader(stream, 0);
  if (lines->failed) return NGHTTP2_INTERNAL_ERROR;
  return submit_head(stream, response->status, onc_buffer_slice(lines), is_complete(stream) ? NULL : &body);
}

static uint32_t send_head(onc_h2_stream *stream, const onc_posted *posted) {
  const onc_response *response = &posted->response;
  for (onc_slice hints = onc_buffer_slice(&posted->hints); hints.len > 0;)
    submit_head(stream, 103, onc_slice_split(&hints, '\0'), NULL);
  if (response->status == 0) return stream->ending == ONC_END_OPEN ? 0 : NGHTTP2_INTERNAL_ERROR;
  if (response->status < 200) return NGHTTP2_HTTP_1_1_REQUIRED;
  onc_buffer lines = {0};
  onc_output_take(&stream->body, &lines, response->fields_len);
  report_sent(stream);
  uint32_t error = begin_response(stream, response, &lines);
  onc_buffer_destroy(&lines);
  return error;
}

static void resume(onc_h2_stream *stream) {
  await_reader(stream, 0);
  nghttp2_session_resume_data(stream->h2->framer, stream->id);
}

uint32_t onc_h2_output_collect(onc_h2_stream *stream) {
  if (stream->head_sent) {
    onc_exchange *exchange = stream->exchange;
    if (exchange->streaming ||
        onc_response_queue_has_ending(&exchange->context->responses, &exchange->channel))
      onc_h2_share_leave(stream->h2, exchange);
    refill(stream);
    resume(stream);
    return 0;
  }
  onc_posted posted;
  collect(stream, &posted);
  uint32_t error = send_head(stream, &posted);
  onc_posted_destroy(&posted);
  return error;
}

uint32_t onc_h2_output_own(onc_h2_stream *stream, const onc_request *request, int status, onc_buffer *text) {
  onc_buffer lines = {0};
  onc_response response;
  onc_response_own_head(&response, &lines, request, status, "text/plain", text->len);
  stream->ending =
      !response.has_body || onc_output_add_bytes(&stream->body, text) ? ONC_END_COMPLETE : ONC_END_ABORT;
  uint32_t error = begin_response(stream, &response, &lines);
  onc_buffer_destroy(&lines);
  onc_buffer_destroy(text);
  return error;
}

void onc_h2_output_continue(onc_h2_stream *stream) { submit_head(stream, 100, (onc_slice){0}, NULL); }

void onc_h2_output_heartbeat(onc_h2_stream *stream) {
  onc_buffer comment = {0};
  ONC_APPEND(&comment, ":\n\n");
  onc_output_add_bytes(&stream->body, &comment);
  resume(stream);
}

#endif
