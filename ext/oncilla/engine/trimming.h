/* Decides when a worker gives the allocator's free pages back. That takes milliseconds, and the next requests
 * fault some of them in again. */
#ifndef ONC_ENGINE_TRIMMING_H
#define ONC_ENGINE_TRIMMING_H

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

/* Starts as all zeroes. */
typedef struct {
  uint64_t requests;
  onc_time last_request; /* When their count was last seen to change. */
  bool used;             /* Since the last trim. */
  uint32_t most_threads; /* Since it last noticed that many had ended. */
  onc_time earliest, streams_until;
} onc_trimming;

typedef struct {
  onc_time now;
  uint64_t requests; /* That have ended. */
  uint32_t threads;
  bool free;         /* No request has or wants the GVL. */
  bool passed_limit; /* memory_limit, since the last sample. */
} onc_trimming_sample;

/* At intervals. Returns whether to trim now. `idle_after` may be ONC_NEVER. */
bool onc_trimming_due(onc_trimming *trimming, onc_trimming_sample sample, onc_time idle_after);

#endif
