/* A parsed request head. It holds offsets into the head's bytes, so those bytes may move. */
#ifndef ONC_HTTP_REQUEST_H
#define ONC_HTTP_REQUEST_H

#include <stdint.h>

#include "http/grammar.h"

typedef struct {
  uint32_t at, len;
} onc_span;

typedef struct {
  onc_span method, target, path, query;
  onc_span authority, host, port; /* From an absolute target, or else from Host. */
  onc_span fields;                /* Every field line, with its CRLF. */
  uint32_t head_len;
  uint64_t content_length;
  bool http11;
  bool is_head, is_connect;
  bool absolute;
  bool has_length;
  bool chunked;
  bool keep_alive;
  bool expects_continue;
  bool distrusted; /* Its peer is not among trusted_proxies, so its forwarding fields do not count. */
} onc_request;

typedef struct {
  uint64_t target, head, fields, body;
} onc_limits;

static inline onc_slice onc_span_in(const char *head, onc_span span) {
  return (onc_slice){head + span.at, span.len};
}

/* `part` must lie within the head. */
static inline onc_span onc_span_of(const char *head, onc_slice part) {
  return (onc_span){(uint32_t)(part.bytes - head), (uint32_t)part.len};
}

/* Takes the next field from lines that the parser has accepted. */
static inline bool onc_next_field(onc_slice *fields, onc_slice *name, onc_slice *value) {
  if (fields->len == 0) return false;
  *name = onc_slice_split(fields, ':');
  *value = onc_trim(onc_slice_split(fields, '\r'));
  onc_slice_take(fields, 1);
  return true;
}

/* The value of the first line with this name. Its bytes are NULL if there is none. */
static inline onc_slice onc_find_field(onc_slice fields, onc_slice lowercase) {
  for (onc_slice name, value; onc_next_field(&fields, &name, &value);)
    if (onc_slice_spells(name, lowercase)) return value;
  return (onc_slice){0};
}

/* As `spells`, but an underscore is a dash, as it is in the env. */
static inline bool onc_names_field(onc_slice name, onc_slice lowercase) {
  if (name.len != lowercase.len) return false;
  for (size_t i = 0; i < name.len; i++)
    if ((name.bytes[i] == '_' ? '-' : onc_lowercase(name.bytes[i])) != lowercase.bytes[i]) return false;
  return true;
}

/* Whether it asks for server-sent events, as a browser's EventSource does. */
static inline bool onc_request_accepts_events(const onc_request *request, const char *head) {
  onc_slice fields = onc_span_in(head, request->fields);
  for (onc_slice name, value; onc_next_field(&fields, &name, &value);)
    if (ONC_SPELLS(name, "accept") && onc_list_holds(value, ONC_LITERAL("text/event-stream"))) return true;
  return false;
}

#endif
