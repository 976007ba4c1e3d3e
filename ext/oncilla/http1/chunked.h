/* Decodes a chunked body (RFC 9112 section 7.1). Extensions and trailers are checked and dropped. */
#ifndef ONC_HTTP1_CHUNKED_H
#define ONC_HTTP1_CHUNKED_H

#include "http/refusal.h"
#include "http/request.h"

/* A chunk earns this many bytes of framing, and one more for each byte of its data. */
#define ONC_CHUNK_ALLOWANCE 32

typedef enum {
  ONC_CHUNK_SIZE_START,
  ONC_CHUNK_SIZE,
  ONC_CHUNK_BLANKS, /* On the way to a semicolon. */
  ONC_CHUNK_NAME_START,
  ONC_CHUNK_NAME,
  ONC_CHUNK_NAME_END,
  ONC_CHUNK_VALUE_START,
  ONC_CHUNK_TOKEN,
  ONC_CHUNK_QUOTED,
  ONC_CHUNK_ESCAPED,
  ONC_CHUNK_VALUE_END,
  ONC_CHUNK_SIZE_LF,
  ONC_CHUNK_DATA,
  ONC_CHUNK_DATA_CR,
  ONC_CHUNK_DATA_LF,
  ONC_CHUNK_TRAILER_START,
  ONC_CHUNK_TRAILER_NAME,
  ONC_CHUNK_TRAILER_VALUE,
  ONC_CHUNK_TRAILER_LF,
  ONC_CHUNK_LAST_LF,
  ONC_CHUNK_DONE
} onc_chunk_state;

/* All zeroes is a decoder that has seen nothing. */
typedef struct {
  onc_chunk_state state;
  uint64_t left;   /* Of the current chunk. */
  uint64_t total;  /* Of all chunks announced so far. */
  uint64_t excess; /* Of framing over what the chunks have earned. The head's limit bounds it. */
} onc_chunked;

/* Consumes `input` up to the end of the next piece of data, which `data` then borrows. `data` is empty when
 * the input or the body has run out. */
onc_refusal onc_chunked_decode(onc_chunked *chunked, const onc_limits *limits, onc_slice *input,
                               onc_slice *data);

#endif
