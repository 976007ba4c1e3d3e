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
  bool http11; /* Or later. */
  bool http2;  /* Its head has been rewritten as one of HTTP/1.1. */
  bool is_head, is_connect;
  bool absolute;
  bool has_length;
  bool chunked; /* It has a body of undeclared length. */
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

/* Whether its path is one of these, or below one. Each is followed by a newline. */
static inline bool onc_request_is_under(const onc_request *request, const char *head, const char *listed) {
  for (onc_slice paths = onc_slice_of(listed); paths.len > 0;) {
    onc_slice path = onc_slice_split(&paths, '\n'), rest = onc_span_in(head, request->path);
    if (onc_slice_equals(onc_slice_take(&rest, path.len), path) && (rest.len == 0 || rest.bytes[0] == '/'))
      return true;
  }
  return false;
}

/* Whether it asks for server-sent events, as a browser's EventSource does. */
static inline bool onc_request_accepts_events(const onc_request *request, const char *head) {
  onc_slice fields = onc_span_in(head, request->fields);
  for (onc_slice name, value; onc_next_field(&fields, &name, &value);)
    if (ONC_SPELLS(name, "accept") && onc_list_holds(value, ONC_LITERAL("text/event-stream"))) return true;
  return false;
}

#endif
