/* A handler that answers from the cache, and passes the rest on. I/O thread only.
 *
 * While one request for a URL is with the app, others wait, and then look again. So they can only ever get
 * what has been stored. A URL whose response could not be stored makes nobody wait for a while. */
#ifndef ONC_HANDLERS_RESPONSE_CACHE_H
#define ONC_HANDLERS_RESPONSE_CACHE_H

#include "exchange/handler.h"

#define ONC_FLIGHTS 4096

/* A place for one URL, by its hash. */
typedef struct onc_flight {
  uint64_t hash;
  onc_exchange *leader; /* Until it closes. */
  bool answered;        /* The last leader got as far as a verdict on its response. */
  onc_time unstorable_until;
  onc_link waiters; /* Jobs, oldest first. */
  onc_link link;    /* Among those that have had waiters. */
} onc_flight;

typedef struct {
  onc_handler handler;
  onc_context *context;
  onc_buffer key;
  uint64_t lookups[2]; /* Not yet on the scoreboard. */
  onc_link awaited;
  onc_flight flights[ONC_FLIGHTS];
} onc_response_cache;

/* NULL if there is no memory. */
onc_response_cache *onc_response_cache_create(onc_context *context);
/* Accepts NULL. */
void onc_response_cache_destroy(onc_response_cache *cache);
/* Once in each turn, after all input. Returns when the next is due. */
onc_time onc_response_cache_advance(onc_response_cache *cache, onc_time now);

static inline bool onc_is_awaited(const onc_exchange *exchange) {
  return exchange->cache.flight && !onc_list_empty(&exchange->cache.flight->waiters);
}

#endif
