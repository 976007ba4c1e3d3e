/* The HTTP/1 request parser: bytes in, events out. It does no I/O and never allocates.
 *
 *   HEAD --> BODY* --> END --> HEAD ...      REFUSED can come at any point, and is final. */
#ifndef ONC_HTTP1_PARSER_H
#define ONC_HTTP1_PARSER_H

#include "http1/chunked.h"
#include "http1/head.h"

typedef enum {
  ONC_PARSE_MORE,    /* Call again with what is left of the input, followed by more. */
  ONC_PARSE_HEAD,    /* `data` is a whole head, which `head.request` describes. */
  ONC_PARSE_BODY,    /* `data` is a piece of the body, decoded. */
  ONC_PARSE_END,     /* The request is complete, and the parser is ready for the next. */
  ONC_PARSE_REFUSED, /* `refusal` says why. */
} onc_parse_event;

/* All zeroes is a parser that has seen nothing. */
typedef struct {
  onc_head_parser head;
  onc_chunked chunked;
  uint64_t body_read;
  onc_refusal refusal;
} onc_parser;

/* Consumes from the front of `input`, which `data` borrows. A head is consumed only once it is whole. */
onc_parse_event onc_parse(onc_parser *parser, const onc_limits *limits, onc_slice *input, onc_slice *data);

#endif
