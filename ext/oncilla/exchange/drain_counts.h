/* What a server that is stopping still waits for. */
#ifndef ONC_EXCHANGE_DRAIN_COUNTS_H
#define ONC_EXCHANGE_DRAIN_COUNTS_H

#include <stddef.h>

typedef struct {
  size_t requests; /* Being received, waiting, running or being delivered. */
  size_t streams;  /* Responses that may never end. */
  size_t idle;     /* Connections and listeners that carry no request. */
} onc_drain_counts;

#endif
