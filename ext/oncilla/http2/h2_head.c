#include "http2/h2_head.h"

#include <strings.h>

#include "http/response.h"
#include "http1/head.h"

#define FIELD_OVERHEAD 32

static onc_slice part(const onc_h2_head *head, onc_span span) {
  return span.len > 0 ? onc_span_in(head->pseudo.bytes, span) : ONC_LITERAL("");
}

/* The scheme is the connection's, whatever the client says. */
static onc_refusal add_pseudo(onc_h2_head *head, const onc_limits *limits, onc_slice name, onc_slice value) {
  onc_span span = {(uint32_t)head->pseudo.len, (uint32_t)value.len};
  if (ONC_SPELLS(name, ":path") && value.len > limits->target) return ONC_LONG_TARGET;
  if (memchr(value.bytes, ' ', value.len)) return ONC_BAD_TARGET;
  onc_buffer_append(&head->pseudo, value);
  if (head->pseudo.failed) return ONC_NO_ROOM;
  if (ONC_SPELLS(name, ":method")) head->method = span;
  if (ONC_SPELLS(name, ":path")) head->path = span;
  if (ONC_SPELLS(name, ":authority")) head->authority = span;
  return ONC_ACCEPTED;
}

/* RFC 9113 8.3.1. A host that differs stays, and the parser refuses the two. */
static bool repeats_authority(const onc_h2_head *head, onc_slice name, onc_slice value) {
  return ONC_SPELLS(name, "host") && value.len > 0 && value.len == head->authority.len &&
         strncasecmp(value.bytes, part(head, head->authority).bytes, value.len) == 0;
}

static onc_refusal add(onc_h2_head *head, const onc_limits *limits, onc_slice name, onc_slice value) {
  if (!onc_all(value, ONC_CHAR_VALUE)) return ONC_BAD_FIELD_VALUE;
  head->size += name.len + value.len + FIELD_OVERHEAD;
  if (head->size > limits->head) return ONC_LARGE_HEAD;
  if (onc_slice_starts(name, ONC_LITERAL(":"))) return add_pseudo(head, limits, name, value);
  if (!onc_all(name, ONC_CHAR_TOKEN)) return ONC_BAD_FIELD_NAME;
  if (!repeats_authority(head, name, value)) onc_write_field(&head->lines, name, value);
  return head->lines.failed ? ONC_NO_ROOM : ONC_ACCEPTED;
}

void onc_h2_head_add(onc_h2_head *head, const onc_limits *limits, onc_slice name, onc_slice value) {
  if (!head->refusal) head->refusal = add(head, limits, name, value);
}

onc_refusal onc_h2_head_finish(const onc_h2_head *head, const onc_limits *limits, onc_buffer *text,
                               onc_request *request) {
  *request = (onc_request){.is_head = onc_slice_equals(part(head, head->method), ONC_LITERAL("HEAD"))};
  if (head->refusal) return head->refusal;
  onc_buffer_append(text, part(head, head->method));
  ONC_APPEND(text, " ");
  onc_buffer_append(text, part(head, head->path.len > 0 ? head->path : head->authority));
  ONC_APPEND(text, " HTTP/1.1\r\n");
  if (head->authority.len > 0) onc_write_field(text, ONC_LITERAL("host"), part(head, head->authority));
  onc_buffer_append(text, onc_buffer_slice(&head->lines));
  ONC_APPEND(text, "\r\n");
  if (text->failed) return ONC_NO_ROOM;

  onc_head_parser parser = {0};
  onc_refusal refusal = onc_head_parse(&parser, limits, onc_buffer_slice(text));
  if (refusal) return refusal;
  if (parser.request.absolute && !parser.request.is_connect) return ONC_BAD_TARGET;
  *request = parser.request;
  request->http2 = true;
  return ONC_ACCEPTED;
}

void onc_h2_head_destroy(onc_h2_head *head) {
  onc_buffer_destroy(&head->pseudo);
  onc_buffer_destroy(&head->lines);
  *head = (onc_h2_head){0};
}
