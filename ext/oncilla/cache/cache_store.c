#include "cache/cache_store.h"

#include <stdlib.h>

#include "base/hash.h"
#include "cache/cache_key.h"

/* Each lookup of a URL walks its variants, and clients choose how many there are. */
#define MOST_VARIANTS 32
#define MOST_BUCKETS (1U << 20)
#define CHECK_INTERVAL (500 * ONC_MILLISECOND)

onc_cache_store *onc_cache_store_create(uint64_t seed, uint64_t bytes, uint64_t entries,
                                        uint64_t descriptors) {
  size_t count = entries < MOST_BUCKETS ? (size_t)entries + 1 : MOST_BUCKETS;
  onc_cache_store *store = calloc(1, sizeof *store + count * sizeof(onc_link));
  if (!store) return NULL;
  *store = (onc_cache_store){.seed = seed,
                             .entry_limit = entries,
                             .memory.limit = bytes,
                             .descriptors.limit = descriptors,
                             .buckets = (onc_link *)(store + 1),
                             .bucket_count = count};
  for (size_t i = 0; i < count; i++) onc_link_init(&store->buckets[i]);
  onc_link_init(&store->by_use);
  onc_link_init(&store->arrivals);
  pthread_mutex_init(&store->lock, NULL);
  return store;
}

static onc_cache_entry *entry_at(onc_link *link) { return ONC_OWNER(link, onc_cache_entry, link); }

static void forget(onc_cache_store *store, onc_cache_entry *entry) {
  store->entries--;
  onc_unlink(&entry->link);
  onc_unlink(&entry->bucket);
  onc_budget_give_back(&store->memory, entry->charge);
  onc_file_release(entry->response.body);
  free(entry);
}

void onc_cache_store_clear(onc_cache_store *store) {
  onc_cache_store_settle(store);
  ONC_EACH(link, &store->by_use) forget(store, entry_at(link));
}

void onc_cache_store_destroy(onc_cache_store *store) {
  if (!store) return;
  onc_cache_store_clear(store);
  onc_buffer_destroy(&store->scratch);
  pthread_mutex_destroy(&store->lock);
  free(store);
}

static void keep_text(char **room, onc_slice *text) {
  if (text->len > 0) memcpy(*room, text->bytes, text->len);
  text->bytes = *room;
  *room += text->len;
}

static void charge_for(onc_cache_store *store, onc_cache_entry *entry) {
  onc_file *body = entry->response.body;
  body->budget = body->in_memory ? &store->memory : &store->descriptors;
  body->charge = body->in_memory ? sizeof *body + body->size : 1;
  onc_budget_charge(body->budget, body->charge);
  onc_budget_charge(&store->memory, entry->charge);
}

bool onc_cache_store_offer(onc_cache_store *store, const onc_cached *response) {
  size_t size = sizeof(onc_cache_entry) + response->key.len + response->vary.len + response->variant.len +
                response->lines.len + response->path.len + 1;
  onc_cache_entry *entry = calloc(1, size);
  if (!entry) {
    onc_file_release(response->body);
    return false;
  }
  onc_cached *own = &entry->response;
  *own = *response;
  char *room = entry->text;
  onc_slice *texts[] = {&own->key, &own->vary, &own->variant, &own->lines, &own->path};
  for (size_t i = 0; i < ONC_COUNT(texts); i++) keep_text(&room, texts[i]);
  entry->whole = (onc_representation){onc_find_field(own->lines, ONC_LITERAL("etag")),
                                      onc_find_field(own->lines, ONC_LITERAL("last-modified")), own->size};
  entry->hash = onc_hash(store->seed, own->key);
  entry->charge = size;
  charge_for(store, entry);
  pthread_mutex_lock(&store->lock);
  onc_list_append(&store->arrivals, &entry->link);
  store->has_arrivals = true;
  pthread_mutex_unlock(&store->lock);
  return true;
}

static onc_link *bucket_for(onc_cache_store *store, uint64_t hash) {
  return &store->buckets[hash % store->bucket_count];
}

static bool has_key(const onc_cache_entry *entry, uint64_t hash, onc_slice key) {
  return entry->hash == hash && onc_slice_equals(entry->response.key, key);
}

static bool suits_codings(const onc_cached *response, onc_codings codings) {
  return response->scope == ONC_FOR_ANY_CODING ||
         (response->scope == ONC_FOR_CHOSEN_CODING ? response->codings.chosen == codings.chosen
                                                   : response->codings.accepted == codings.accepted);
}

/* The newest comes first in its bucket. */
static void insert(onc_cache_store *store, onc_cache_entry *entry) {
  const onc_cached *fresh = &entry->response;
  onc_link *bucket = bucket_for(store, entry->hash);
  int variants = 1;
  ONC_EACH(link, bucket) {
    onc_cache_entry *other = ONC_OWNER(link, onc_cache_entry, bucket);
    if (!has_key(other, entry->hash, fresh->key)) continue;
    bool superseded = onc_slice_equals(other->response.vary, fresh->vary) &&
                      onc_slice_equals(other->response.variant, fresh->variant) &&
                      suits_codings(&other->response, fresh->codings);
    if (superseded || ++variants > MOST_VARIANTS) forget(store, other);
  }
  onc_link_after(bucket, &entry->bucket);
  onc_list_append(&store->by_use, &entry->link);
  store->entries++;
}

static void make_room(onc_cache_store *store) {
  ONC_EACH(link, &store->by_use) {
    bool too_much = store->entries > store->entry_limit || !onc_budget_has_room(&store->memory, 0);
    if (!too_much && onc_budget_has_room(&store->descriptors, 0)) return;
    if (too_much || !entry_at(link)->response.body->in_memory) forget(store, entry_at(link));
  }
}

void onc_cache_store_settle(onc_cache_store *store) {
  if (!store->has_arrivals) return;
  onc_link arrivals;
  onc_link_init(&arrivals);
  pthread_mutex_lock(&store->lock);
  onc_list_splice(&arrivals, &store->arrivals);
  store->has_arrivals = false;
  pthread_mutex_unlock(&store->lock);
  for (onc_link *link; (link = onc_list_shift(&arrivals));) insert(store, entry_at(link));
  make_room(store);
}

/* A file that is sent from disk is checked each time, since its bytes would be the new ones already. */
static bool is_fresh(onc_cache_entry *entry, const onc_cache_query *query) {
  const onc_cached *response = &entry->response;
  if (query->now >= response->expires || response->url_version != query->url_version) return false;
  if (response->path.len == 0 || (response->body->in_memory && query->now - entry->checked < CHECK_INTERVAL))
    return true;
  entry->checked = query->now;
  return onc_file_has_version(response->path.bytes, &response->version);
}

static bool suits(onc_cache_store *store, const onc_cached *response, const onc_cache_query *query) {
  if (!suits_codings(response, query->codings)) return false;
  onc_buffer_clear(&store->scratch);
  onc_cache_variant(&store->scratch, query->request, query->head, response->vary);
  return !store->scratch.failed && onc_slice_equals(onc_buffer_slice(&store->scratch), response->variant);
}

const onc_cache_entry *onc_cache_store_find(onc_cache_store *store, const onc_cache_query *query) {
  onc_cache_store_settle(store);
  uint64_t hash = onc_hash(store->seed, query->key);
  ONC_EACH(link, bucket_for(store, hash)) {
    onc_cache_entry *entry = ONC_OWNER(link, onc_cache_entry, bucket);
    if (!has_key(entry, hash, query->key) || !suits(store, &entry->response, query)) continue;
    if (!is_fresh(entry, query)) {
      forget(store, entry);
      continue;
    }
    onc_unlink(&entry->link);
    onc_list_append(&store->by_use, &entry->link);
    return entry;
  }
  return NULL;
}
