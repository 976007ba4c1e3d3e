/* Parses an HTTP/1 request head in place (RFC 9112 sections 2 to 6).
 *
 * The caller shows it the head from its first byte each time more has arrived. The parser resumes where it
 * stopped, so the cost is linear and the outcome is the same however the input was split. */
#ifndef ONC_HTTP1_HEAD_H
#define ONC_HTTP1_HEAD_H

#include "http/refusal.h"
#include "http/request.h"

typedef enum {
  ONC_HEAD_METHOD,
  ONC_HEAD_TARGET,
  ONC_HEAD_VERSION,
  ONC_HEAD_NAME,
  ONC_HEAD_VALUE,
  ONC_HEAD_DONE
} onc_head_state;

/* All zeroes is a parser that has seen nothing. */
typedef struct {
  onc_request request;
  onc_head_state state;
  uint32_t scanned;
  uint32_t field_count;
  onc_span name; /* Of the field being read. */
  bool has_host, has_coding, has_other_coding, asks_close, asks_keep_alive;
} onc_head_parser;

/* The head is complete when this accepts and `state` is ONC_HEAD_DONE. */
onc_refusal onc_head_parse(onc_head_parser *parser, const onc_limits *limits, onc_slice input);

#endif
