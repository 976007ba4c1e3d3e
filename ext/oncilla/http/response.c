#include "http/response.h"

#include "http/date.h"
#include "http/status.h"

void onc_response_begin(onc_response *response, onc_buffer *out, int status) {
  *response = (onc_response){.status = status, .length = ONC_LENGTH_UNKNOWN, .keep_alive = true};
  ONC_APPEND(out, "HTTP/1.1 ");
  onc_buffer_append_decimal(out, (uint64_t)status);
  ONC_APPEND(out, " ");
  onc_buffer_append(out, onc_status_reason(status));
  ONC_APPEND(out, "\r\n");
}

static void write_line(onc_buffer *out, onc_slice name, onc_slice value) {
  onc_buffer_append(out, name);
  ONC_APPEND(out, ": ");
  onc_buffer_append(out, value);
  ONC_APPEND(out, "\r\n");
}

/* RFC 9110 8.6 and RFC 9112 6.1: these never have a body, nor a field that describes one. */
static bool forbids_framing(int status) { return status < 200 || status == 204; }

static bool starts_with(onc_slice text, onc_slice lowercase) {
  return onc_slice_spells(onc_slice_take(&text, lowercase.len), lowercase);
}

/* Learns what the field means for the connection. Returns false for one that end_head writes, if it holds. */
static bool note_field(onc_response *response, onc_slice name, onc_slice value) {
  if (ONC_SPELLS(name, "content-length")) {
    onc_parse_decimal(value, &response->length);
    return false;
  }
  if (ONC_SPELLS(name, "connection")) {
    if (onc_list_holds(value, ONC_LITERAL("close"))) response->keep_alive = false;
    if (ONC_SPELLS(value, "close") || ONC_SPELLS(value, "keep-alive")) return false;
    response->has_connection = true;
  } else if (ONC_SPELLS(name, "transfer-encoding")) {
    if (forbids_framing(response->status)) return false;
    response->has_coding = true;
    /* RFC 9112 6.3: chunks delimit the body only as the last coding. */
    for (onc_slice coding; onc_next_item(&value, &coding);)
      response->app_chunks = ONC_SPELLS(coding, "chunked");
  } else if (ONC_SPELLS(name, "content-type")) {
    response->event_stream = starts_with(value, ONC_LITERAL("text/event-stream"));
  } else {
    response->has_date |= ONC_SPELLS(name, "date");
    response->download |= ONC_SPELLS(name, "content-disposition");
  }
  return true;
}

void onc_response_add_field(onc_response *response, onc_buffer *out, onc_slice name, onc_slice value) {
  if (name.len == 0 || !onc_all(name, ONC_CHAR_TOKEN)) return;
  do {
    onc_slice line = onc_trim(onc_slice_split(&value, '\n'));
    if (onc_all(line, ONC_CHAR_VALUE) && note_field(response, name, line)) write_line(out, name, line);
  } while (value.len > 0);
}

static onc_framing choose_framing(onc_response *response, const onc_request *request,
                                  onc_response_terms terms) {
  /* RFC 9112 6.3: the client takes all that follows the head for the bytes of a tunnel. */
  bool tunnel = request->is_connect && response->status / 100 == 2;
  if (forbids_framing(response->status) || response->has_coding || tunnel)
    response->length = ONC_LENGTH_UNKNOWN;
  if (terms.hijacked) return ONC_FRAME_RAW;
  if (forbids_framing(response->status) || response->status == 304) return ONC_FRAME_NOTHING;
  if (response->has_coding || tunnel) return request->is_head ? ONC_FRAME_NOTHING : ONC_FRAME_RAW;

  /* Middleware empties the body of a HEAD response, so an empty one says nothing of the length. */
  if (response->length == ONC_LENGTH_UNKNOWN && !(request->is_head && terms.body_length == 0))
    response->length = terms.body_length;
  if (request->is_head) return ONC_FRAME_NOTHING;
  if (response->length != ONC_LENGTH_UNKNOWN) return ONC_FRAME_LENGTH;
  return request->http11 ? ONC_FRAME_CHUNKS : ONC_FRAME_RAW;
}

/* Whether the client will be able to tell where this response ends and the next begins. */
static bool delimited(const onc_response *response, const onc_request *request, onc_response_terms terms) {
  if (terms.hijacked || response->status < 200) return false;
  if (response->framing == ONC_FRAME_RAW) return response->app_chunks && request->http11;
  return response->framing != ONC_FRAME_LENGTH || terms.body_length == ONC_LENGTH_UNKNOWN ||
         terms.body_length == response->length;
}

void onc_response_end_head(onc_response *response, onc_buffer *out, const onc_request *request,
                           onc_response_terms terms) {
  response->framing = choose_framing(response, request, terms);
  response->keep_alive &= terms.may_keep_alive && request->keep_alive && delimited(response, request, terms);

  if (response->length != ONC_LENGTH_UNKNOWN) {
    ONC_APPEND(out, "content-length: ");
    onc_buffer_append_decimal(out, response->length);
    ONC_APPEND(out, "\r\n");
  }
  if (response->framing == ONC_FRAME_CHUNKS) ONC_APPEND(out, "transfer-encoding: chunked\r\n");
  if (!response->has_date) write_line(out, ONC_LITERAL("date"), onc_http_date(terms.date));

  if (response->status == 101) {
    if (!response->has_connection) ONC_APPEND(out, "connection: upgrade\r\n"); /* RFC 9110 7.8 */
  } else if (!response->keep_alive) {
    ONC_APPEND(out, "connection: close\r\n");
  } else if (!request->http11) {
    ONC_APPEND(out, "connection: keep-alive\r\n");
  }
  ONC_APPEND(out, "\r\n");
}

uint64_t onc_response_open_piece(onc_response *response, onc_buffer *out, uint64_t len) {
  if (response->framing == ONC_FRAME_NOTHING || len == 0) return 0;
  if (response->framing == ONC_FRAME_LENGTH && len > response->length - response->body_bytes) {
    /* The excess would read as the start of the next response. */
    len = response->length - response->body_bytes;
    response->keep_alive = false;
  }
  if (response->framing == ONC_FRAME_CHUNKS) {
    onc_buffer_append_hex(out, len);
    ONC_APPEND(out, "\r\n");
  }
  response->body_bytes += len;
  return len;
}

void onc_response_close_piece(const onc_response *response, onc_buffer *out) {
  if (response->framing == ONC_FRAME_CHUNKS) ONC_APPEND(out, "\r\n");
}

void onc_response_end(onc_response *response, onc_buffer *out) {
  if (response->framing == ONC_FRAME_CHUNKS) ONC_APPEND(out, ONC_LAST_CHUNK);
  if (response->framing == ONC_FRAME_LENGTH && response->body_bytes < response->length)
    response->keep_alive = false;
}

void onc_response_end_with(onc_response *response, onc_buffer *out, const onc_request *request,
                           bool may_keep_alive, onc_slice text) {
  onc_response_terms terms = {.body_length = text.len, .may_keep_alive = may_keep_alive, .date = time(NULL)};
  response->length = text.len;
  onc_response_end_head(response, out, request, terms);
  onc_buffer_append(out, onc_slice_take(&text, (size_t)onc_response_open_piece(response, out, text.len)));
}
