/* Runs the request parser to the end of one request, and keeps what it reports. */
#ifndef ONC_FUZZ_READING_H
#define ONC_FUZZ_READING_H

#include "base/buffer.h"
#include "http1/parser.h"

#define AT_ONCE SIZE_MAX

typedef struct {
  onc_parse_event outcome; /* END, MORE or REFUSED. */
  onc_refusal refusal;
  onc_slice head; /* Borrowed from the input. Empty unless it was accepted. */
  onc_request request;
  onc_buffer body; /* The caller destroys it. */
} reading;

/* Consumes the request from `input`, which arrives `step` bytes at a time and moves with each. */
reading read_request(onc_parser *parser, const onc_limits *limits, onc_slice *input, size_t step);
/* Requires that nothing tells the two apart. */
void require_same_reading(const reading *a, const reading *b);

#endif
