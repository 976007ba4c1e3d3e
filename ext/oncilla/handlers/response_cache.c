#include "handlers/response_cache.h"

#include <stdlib.h>

#include "base/hash.h"
#include "cache/cache_key.h"
#include "handlers/app.h"
#include "handlers/replay.h"

#define UNSTORABLE_FOR (120 * ONC_SECOND)

enum { HITS, MISSES };

static onc_response_cache *cache_of(onc_handler *handler) {
  return ONC_OWNER(handler, onc_response_cache, handler);
}

static onc_exchange *waiter_at(onc_link *link) { return ONC_OWNER(link, onc_exchange, job.link); }

static bool has_extension(onc_slice path) {
  while (path.len > 0 && path.bytes[path.len - 1] != '/' && path.bytes[path.len - 1] != '.') path.len--;
  return path.len > 0 && path.bytes[path.len - 1] == '.';
}

/* With cookies, only a file of the public folder can be stored. */
static bool may_wait(const onc_exchange *exchange, onc_cache_traits traits, onc_time now) {
  return now - exchange->arrival.queued_here < exchange->context->settings.response_cache_wait &&
         !onc_app_expects_stream(exchange) &&
         (!traits.cookies || has_extension(onc_span_in(exchange->head, exchange->request.path)));
}

static void land(onc_flight *flight, onc_time now) {
  if (flight->leader->cache.state == ONC_CACHE_UNSTORABLE) flight->unstorable_until = now + UNSTORABLE_FOR;
  flight->answered = flight->leader->cache.state != ONC_CACHE_WANTED;
  flight->leader->cache.flight = NULL;
  flight->leader->observer = NULL;
  flight->leader = NULL;
}

static void closed(onc_handler *handler, onc_exchange *exchange) {
  (void)handler;
  land(exchange->cache.flight, onc_now());
}

static bool is_under_way(onc_flight *flight, onc_time now) {
  if (flight->leader && flight->leader->cache.state != ONC_CACHE_WANTED) land(flight, now);
  return flight->leader != NULL;
}

/* Returns whether the request now waits. It may also become the one that others wait for. */
static bool join(onc_response_cache *cache, onc_exchange *exchange, uint64_t hash, bool may_lead,
                 onc_time now) {
  onc_flight *flight = &cache->flights[hash % ONC_FLIGHTS];
  if (is_under_way(flight, now)) {
    if (flight->hash != hash) return false;
    onc_list_append(&flight->waiters, &exchange->job.link);
    if (!onc_linked(&flight->link)) onc_list_append(&cache->awaited, &flight->link);
    return true;
  }
  bool unstorable = flight->hash == hash && now < flight->unstorable_until;
  if (!may_lead || unstorable || !onc_list_empty(&flight->waiters)) return false;
  flight->hash = hash;
  flight->unstorable_until = 0;
  flight->leader = exchange;
  exchange->cache.flight = flight;
  exchange->observer = &cache->handler;
  return false;
}

static onc_refusal look_up(onc_response_cache *cache, onc_exchange *exchange, bool may_join, onc_time now) {
  const onc_request *request = &exchange->request;
  onc_context *context = cache->context;
  onc_cache_traits traits = onc_cache_traits_of(request, exchange->head);
  onc_buffer_clear(&cache->key);
  if (traits.shareable) onc_cache_key(&cache->key, request, exchange->head, exchange->client.secure);
  if (!traits.shareable || cache->key.failed || exchange->client.certificate.len > 0 ||
      onc_app_is_health_check(exchange))
    return onc_handler_pass_on(&cache->handler, exchange);

  onc_cache_query query = {
      .request = request,
      .head = exchange->head,
      .key = onc_buffer_slice(&cache->key),
      .codings = onc_codings_of(onc_exchange_fields(exchange), context->settings.codings),
      .url_version =
          *onc_scoreboard_url_version(context->shared.scores, onc_span_in(exchange->head, request->path),
                                      onc_span_in(exchange->head, request->query)),
      .now = now};
  const onc_cache_entry *entry = onc_cache_store_find(context->cache, &query);
  if (entry) {
    cache->lookups[HITS]++;
    exchange->cache.state = ONC_CACHE_HIT;
    onc_replay(exchange, entry, now);
    return ONC_ACCEPTED;
  }
  uint64_t hash =
      onc_hash(context->cache->seed + (uint64_t)query.codings.chosen * 2 + traits.cookies, query.key);
  bool may_lead = !request->is_head && !traits.conditional;
  if (may_join && may_wait(exchange, traits, now) && join(cache, exchange, hash, may_lead, now))
    return ONC_ACCEPTED;
  cache->lookups[MISSES] += exchange->arrival.hops == 0;
  exchange->cache.url_version = query.url_version;
  if (!request->is_head) exchange->cache.state = ONC_CACHE_WANTED;
  return onc_handler_pass_on(&cache->handler, exchange);
}

static onc_refusal start(onc_handler *handler, onc_exchange *exchange) {
  return look_up(cache_of(handler), exchange, true, exchange->arrival.queued_here);
}

static bool withdraw(onc_handler *handler, onc_exchange *exchange) {
  (void)handler;
  bool waited = onc_linked(&exchange->job.link);
  onc_unlink(&exchange->job.link);
  return waited;
}

onc_response_cache *onc_response_cache_create(onc_context *context) {
  onc_response_cache *cache = calloc(1, sizeof *cache);
  if (!cache) return NULL;
  cache->handler = (onc_handler){.start = start, .withdraw = withdraw, .closed = closed};
  cache->context = context;
  onc_link_init(&cache->awaited);
  for (size_t i = 0; i < ONC_FLIGHTS; i++) {
    onc_link_init(&cache->flights[i].waiters);
    onc_link_init(&cache->flights[i].link);
  }
  return cache;
}

void onc_response_cache_destroy(onc_response_cache *cache) {
  if (cache) onc_buffer_destroy(&cache->key);
  free(cache);
}

static void release(onc_response_cache *cache, onc_link *waiters, bool may_join, onc_time now) {
  for (onc_link *link; (link = onc_list_shift(waiters));) {
    onc_exchange *exchange = waiter_at(link);
    onc_refusal refusal = look_up(cache, exchange, may_join, now);
    if (refusal) exchange->stream->ops->refuse(exchange->stream, refusal);
  }
}

onc_time onc_response_cache_advance(onc_response_cache *cache, onc_time now) {
  onc_context *context = cache->context;
  onc_time due = ONC_NEVER;
  onc_cache_store_settle(context->cache);
  ONC_EACH(link, &cache->awaited) {
    onc_flight *flight = ONC_OWNER(link, onc_flight, link);
    bool has_waiters = !onc_list_empty(&flight->waiters);
    onc_time end = has_waiters ? waiter_at(flight->waiters.next)->arrival.queued_here +
                                     context->settings.response_cache_wait
                               : 0;
    bool under_way = is_under_way(flight, now);
    if (under_way && now < end) {
      due = onc_sooner(due, end);
      continue;
    }
    onc_link waiters;
    onc_link_init(&waiters);
    onc_list_splice(&waiters, &flight->waiters);
    if (has_waiters)
      due = now; /* Some may wait again. */
    else
      onc_unlink(link);
    /* If the leader's client left, another leads. Otherwise those that still miss would only wait for each
     * other. */
    release(cache, &waiters, !under_way && !flight->answered, now);
  }
  for (int result = HITS; result <= MISSES; result++) {
    onc_count(&context->shared.scores->cache_lookups[result], cache->lookups[result]);
    cache->lookups[result] = 0;
  }
  return due;
}
