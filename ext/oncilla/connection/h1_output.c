#include "connection/h1_output.h"

#include <errno.h>

/* Copying so much of a body next to its framing costs less than a second system call. */
#define SMALL_BODY ((uint64_t)32 * 1024)

static onc_buffer *begin_message(onc_connection *connection) {
  errno = 0;
  onc_buffer_clear(&connection->reactor->outgoing);
  return &connection->reactor->outgoing;
}

static void send_message(onc_connection *connection, const onc_buffer *out) {
  if (out->failed)
    onc_connection_fail(connection);
  else
    onc_connection_send(connection, onc_buffer_slice(out));
}

static void encode_hints(onc_buffer *out, onc_slice hints) {
  while (hints.len > 0) onc_h1_interim(out, 103, onc_slice_split(&hints, '\0'));
}

static void encode_body(const onc_h1_encoder *encoder, onc_connection *connection, onc_buffer *out,
                        onc_output *body) {
  uint64_t len = body->len;
  onc_h1_begin_data(encoder, out, len);
  if (len <= SMALL_BODY) {
    onc_output_take(body, out, (size_t)len);
  } else if (!out->failed) {
    onc_connection_queue(connection, onc_buffer_slice(out), body);
    out->len = 0;
  }
  onc_h1_end_data(encoder, out, len);
}

void onc_h1_output_collect(onc_h1_output *output, onc_connection *connection, onc_exchange *exchange,
                           bool may_keep_alive) {
  if (output->ending != ONC_END_OPEN) return;
  onc_posted posted;
  onc_response_queue_collect(&exchange->context->responses, &exchange->channel, &posted);
  output->ending = posted.ending;
  output->unreported += posted.bytes.len;

  onc_buffer *out = begin_message(connection);
  /* RFC 9110 15.2: not to an HTTP/1.0 client. */
  if (exchange->request.http11) encode_hints(out, onc_buffer_slice(&posted.hints));
  if (posted.response.status != 0) {
    if (!output->head_sent) {
      onc_h1_begin_head(out, posted.response.status);
      onc_output_take(&posted.bytes, out, posted.response.fields_len);
      output->encoder =
          onc_h1_end_head(out, &posted.response, &exchange->request, may_keep_alive, time(NULL));
      output->head_sent = true;
    }
    output->between_events = onc_response_between_events(&posted.response);
    encode_body(&output->encoder, connection, out, &posted.bytes);
    if (posted.ending == ONC_END_COMPLETE) onc_h1_end(&output->encoder, out, &posted.response);
  }
  send_message(connection, out);
  onc_posted_destroy(&posted);
}

/* Framing makes this lag a little, but it is exact once the output is empty. */
void onc_h1_output_report(onc_h1_output *output, const onc_connection *connection, onc_exchange *exchange) {
  if (output->unreported <= connection->output.len) return;
  onc_response_queue_report_sent(&exchange->context->responses, &exchange->channel,
                                 output->unreported - connection->output.len);
  output->unreported = connection->output.len;
}

void onc_h1_output_own(onc_connection *connection, const onc_request *request, int status, onc_slice text) {
  onc_buffer *out = begin_message(connection);
  onc_response response;
  onc_h1_begin_head(out, status);
  onc_response_own_head(&response, out, request, status, "text/plain", text.len);
  onc_h1_end_head(out, &response, request, false, time(NULL));
  if (response.has_body) onc_buffer_append(out, text);
  send_message(connection, out);
}

void onc_h1_output_continue(onc_connection *connection) {
  onc_buffer *out = begin_message(connection);
  onc_h1_interim(out, 100, (onc_slice){0});
  send_message(connection, out);
}

/* With an empty line, for readers that split the stream at those. */
bool onc_h1_output_heartbeat(const onc_h1_output *output, onc_connection *connection) {
  if (!output->between_events) return false;
  onc_slice comment = ONC_LITERAL(":\n\n");
  onc_buffer *out = begin_message(connection);
  onc_h1_begin_data(&output->encoder, out, comment.len);
  onc_buffer_append(out, comment);
  onc_h1_end_data(&output->encoder, out, comment.len);
  send_message(connection, out);
  return true;
}

/* RFC 9112 7.1: the next chunk's size may have leading zeros, and so may the last's. */
bool onc_h1_output_probe(const onc_h1_output *output, onc_connection *connection) {
  if (!output->encoder.chunked) return onc_h1_output_heartbeat(output, connection);
  onc_connection_send(connection, ONC_LITERAL("0"));
  return true;
}
