/* Learns what requests cost, from their method and URL alone.
 *
 * Nothing says which parts of a path are names and which are ids or slugs. So each request teaches every
 * pattern that it fits, such as /shop/mug/reviews, /shop/:any/reviews and /:any/:any/reviews, and the most
 * exact one that is known gives the next estimate. The table holds only seeded hashes. An entry that has been
 * used once cannot displace one that is used often, so a flood of new URLs erases nothing.
 *
 * Processes share it without a lock. Each entry is one word, and a race loses one lesson. */
#ifndef ONC_SCHEDULE_COSTS_H
#define ONC_SCHEDULE_COSTS_H

#include <stdalign.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/slice.h"

#define ONC_COST_BUCKETS 4096
#define ONC_COST_WAYS 8
/* The first three and the last. */
#define ONC_KEY_SEGMENTS 4
/* Below this, an order gains nothing. */
#define ONC_LEAST_COST (250 * ONC_MICROSECOND)

/* All zeroes knows nothing. */
typedef struct {
  alignas(64) _Atomic uint64_t entries[ONC_COST_BUCKETS][ONC_COST_WAYS];
} onc_costs;

/* Hashes. */
typedef struct {
  uint64_t seed;
  uint64_t shape; /* The method, the number of segments and the format. */
  uint64_t whole; /* The method and all of the URL. */
  uint64_t segments[ONC_KEY_SEGMENTS], query_names;
  unsigned segment_count;
} onc_cost_key;

typedef struct {
  onc_time cost;
  uint64_t pattern; /* That it comes from, or zero if nothing is known. */
} onc_estimate;

void onc_cost_key_init(onc_cost_key *key, uint64_t seed, onc_slice method, onc_slice path, onc_slice query);
onc_estimate onc_costs_estimate(const onc_costs *costs, const onc_cost_key *key);
/* `expected` is the estimate that the request had. */
void onc_costs_learn(onc_costs *costs, const onc_cost_key *key, onc_estimate expected, onc_time cost,
                     onc_time now);

#endif
