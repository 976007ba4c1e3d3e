#include "http/response.h"

void onc_write_field(onc_buffer *lines, onc_slice name, onc_slice value) {
  onc_buffer_append(lines, name);
  ONC_APPEND(lines, ": ");
  onc_buffer_append(lines, value);
  ONC_APPEND(lines, "\r\n");
}

/* RFC 9110 8.6 and RFC 9112 6.1: these never have a body, nor a field that describes one. */
static bool forbids_framing(int status) { return status < 200 || status == 204; }

/* Learns what the field means. Returns false for one that the protocol writes by itself, if it holds. */
static bool note_field(onc_response *response, onc_slice name, onc_slice value) {
  if (ONC_SPELLS(name, "content-length")) {
    onc_parse_decimal(value, &response->length);
    return false;
  }
  if (ONC_SPELLS(name, "connection")) {
    if (onc_list_holds(value, ONC_LITERAL("close"))) response->closes = true;
    if (ONC_SPELLS(value, "close") || ONC_SPELLS(value, "keep-alive")) return false;
    response->has_connection = true;
  } else if (ONC_SPELLS(name, "transfer-encoding")) {
    if (forbids_framing(response->status)) return false;
    response->has_coding = true;
    /* RFC 9112 6.3: chunks delimit the body only as the last coding. */
    for (onc_slice coding; onc_next_item(&value, &coding);)
      response->app_chunks = ONC_SPELLS(coding, "chunked");
  } else if (ONC_SPELLS(name, "content-type")) {
    response->event_stream = onc_slice_starts(value, ONC_LITERAL("text/event-stream"));
  } else {
    response->has_date |= ONC_SPELLS(name, "date");
    response->encoded |= ONC_SPELLS(name, "content-encoding");
    response->download |= ONC_SPELLS(name, "content-disposition");
  }
  return true;
}

void onc_response_add_field(onc_response *response, onc_buffer *lines, onc_slice name, onc_slice value) {
  if (name.len == 0 || !onc_all(name, ONC_CHAR_TOKEN)) return;
  size_t before = lines->len;
  do {
    onc_slice line = onc_trim(onc_slice_split(&value, '\n'));
    if (onc_all(line, ONC_CHAR_VALUE) && note_field(response, name, line)) onc_write_field(lines, name, line);
  } while (value.len > 0);
  response->fields_len += lines->len - before;
}

void onc_response_end_head(onc_response *response, const onc_request *request, uint64_t body_length,
                           bool hijacked) {
  /* RFC 9112 6.3: the client takes all that follows the head for the bytes of a tunnel. */
  bool tunnel = request->is_connect && response->status / 100 == 2;
  bool bare = forbids_framing(response->status), not_modified = response->status == 304;
  response->body_length = body_length;
  response->hijacked = hijacked;
  response->opaque = hijacked || response->has_coding || tunnel;
  response->has_body = hijacked || !(bare || not_modified || request->is_head);

  /* Middleware empties the body of a HEAD response, so an empty one says nothing of the length. */
  bool measurable = !hijacked && !not_modified && !(request->is_head && body_length == 0);
  if (bare || response->has_coding || tunnel)
    response->length = ONC_LENGTH_UNKNOWN;
  else if (response->length == ONC_LENGTH_UNKNOWN && measurable)
    response->length = body_length;
}

uint64_t onc_response_add_to_body(onc_response *response, uint64_t len) {
  if (!response->has_body) return 0;
  if (!response->opaque && len > response->length - response->body_bytes) {
    len = response->length - response->body_bytes;
    response->overran = true;
  }
  response->body_bytes += len;
  return len;
}

void onc_response_follow_events(onc_response *response, onc_slice bytes) {
  if (!response->event_stream) return;
  for (size_t i = bytes.len > 3 ? bytes.len - 3 : 0; i < bytes.len; i++)
    response->tail = response->tail << 8 | (unsigned char)bytes.bytes[i];
}

/* WHATWG HTML 9.2.5: an empty line ends an event, and a line ends in CR, LF or both. */
bool onc_response_between_events(const onc_response *response) {
  if (!response->event_stream || !response->has_body || response->opaque || response->encoded ||
      response->length != ONC_LENGTH_UNKNOWN)
    return false;
  uint32_t two = response->tail & 0xFFFF, three = response->tail & 0xFFFFFF;
  return response->body_bytes == 0 || two == 0x0A0A || two == 0x0D0D || three == 0x0A0D0A;
}

void onc_response_own_head(onc_response *response, onc_buffer *lines, const onc_request *request, int status,
                           const char *type, uint64_t length) {
  onc_response_begin(response, status);
  onc_response_add_field(response, lines, ONC_LITERAL("content-type"), onc_slice_of(type));
  if (status == 503) onc_response_add_field(response, lines, ONC_LITERAL("retry-after"), ONC_LITERAL("1"));
  response->closes = true;
  onc_response_end_head(response, request, length, false);
}
