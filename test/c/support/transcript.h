/* Runs the request parser over some input, and writes down what it reports:
 *
 *   POST /path?query @host:port 1.1 close continue [Name=value] {body} END REFUSED BAD_CHUNK
 *
 * Every piece of input that the parser sees ends at an unreadable page, so an over-read is a crash. */
#ifndef ONC_TEST_TRANSCRIPT_H
#define ONC_TEST_TRANSCRIPT_H

#include "base/buffer.h"
#include "http1/parser.h"
#include "support/random.h"

/* The first read has `first` bytes. Each later one has `later`, or up to so many if there is a `random`. */
typedef struct {
  size_t first, later;
  test_random *random;
} read_sizes;

#define ONE_READ ((read_sizes){SIZE_MAX, SIZE_MAX, NULL})

/* The caller destroys the result. */
onc_buffer transcribe(onc_slice input, const onc_limits *limits, read_sizes sizes);
/* Checks the transcript of `input` when it comes whole, byte by byte, and split at every offset. */
bool transcribes_as(onc_slice input, const onc_limits *limits, onc_slice expected);

#endif
