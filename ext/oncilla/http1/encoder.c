#include "http1/encoder.h"

#include "http/date.h"
#include "http/status.h"

void onc_h1_begin_head(onc_buffer *out, int status) {
  ONC_APPEND(out, "HTTP/1.1 ");
  onc_buffer_append_decimal(out, (uint64_t)status);
  ONC_APPEND(out, " ");
  onc_buffer_append(out, onc_status_reason(status));
  ONC_APPEND(out, "\r\n");
}

static bool framed_by_length(const onc_response *response) {
  return response->has_body && !response->opaque && response->length != ONC_LENGTH_UNKNOWN;
}

/* Whether the client will be able to tell where this response ends and the next begins. */
static bool delimited(const onc_h1_encoder *encoder, const onc_response *response,
                      const onc_request *request) {
  if (response->hijacked || response->status < 200 || encoder->close_delimited) return false;
  if (response->has_body && response->opaque) return request->http11;
  return !framed_by_length(response) || response->body_length == ONC_LENGTH_UNKNOWN ||
         response->body_length == response->length;
}

onc_h1_encoder onc_h1_end_head(onc_buffer *out, const onc_response *response, const onc_request *request,
                               bool may_keep_alive, time_t date) {
  bool unmeasured = response->has_body && !framed_by_length(response);
  onc_h1_encoder encoder = {.chunked = unmeasured && !response->opaque && request->http11};
  encoder.close_delimited = unmeasured && !encoder.chunked && !response->app_chunks;
  encoder.keep_alive =
      may_keep_alive && request->keep_alive && !response->closes && delimited(&encoder, response, request);

  if (response->length != ONC_LENGTH_UNKNOWN) {
    ONC_APPEND(out, "content-length: ");
    onc_buffer_append_decimal(out, response->length);
    ONC_APPEND(out, "\r\n");
  }
  if (encoder.chunked) ONC_APPEND(out, "transfer-encoding: chunked\r\n");
  if (!response->has_date) {
    ONC_APPEND(out, "date: ");
    onc_buffer_append(out, onc_http_date(date));
    ONC_APPEND(out, "\r\n");
  }
  if (response->status == 101) {
    if (!response->has_connection) ONC_APPEND(out, "connection: upgrade\r\n"); /* RFC 9110 7.8 */
  } else if (!encoder.keep_alive) {
    ONC_APPEND(out, "connection: close\r\n");
  } else if (!request->http11) {
    ONC_APPEND(out, "connection: keep-alive\r\n");
  }
  ONC_APPEND(out, "\r\n");
  return encoder;
}

void onc_h1_begin_data(const onc_h1_encoder *encoder, onc_buffer *out, uint64_t len) {
  if (!encoder->chunked || len == 0) return;
  onc_buffer_append_hex(out, len);
  ONC_APPEND(out, "\r\n");
}

void onc_h1_end_data(const onc_h1_encoder *encoder, onc_buffer *out, uint64_t len) {
  if (encoder->chunked && len > 0) ONC_APPEND(out, "\r\n");
}

/* Only the end of the connection can show that a body was not as long as its head said. */
void onc_h1_end(onc_h1_encoder *encoder, onc_buffer *out, const onc_response *response) {
  if (encoder->chunked) ONC_APPEND(out, ONC_H1_LAST_CHUNK);
  if (framed_by_length(response) && (response->overran || response->body_bytes < response->length))
    encoder->keep_alive = false;
}

void onc_h1_interim(onc_buffer *out, int status, onc_slice lines) {
  onc_h1_begin_head(out, status);
  onc_buffer_append(out, lines);
  ONC_APPEND(out, "\r\n");
}
