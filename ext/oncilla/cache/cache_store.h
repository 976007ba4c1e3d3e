/* The responses that one worker has learned, least recently used first out. The I/O thread's, except as
 * noted. */
#ifndef ONC_CACHE_CACHE_STORE_H
#define ONC_CACHE_CACHE_STORE_H

#include <pthread.h>

#include "base/buffer.h"
#include "http/codings.h"
#include "http/conditions.h"
#include "io/file.h"

/* What a stored response's coding depends on: nothing, the server's choice, or all that the client takes. */
typedef enum { ONC_FOR_ANY_CODING, ONC_FOR_CHOSEN_CODING, ONC_FOR_ACCEPTED_CODINGS } onc_coding_scope;

typedef struct {
  onc_slice key, vary, variant; /* As cache_key.h has them. */
  onc_coding_scope scope;
  onc_codings codings;
  int status;
  onc_slice lines;
  onc_file *body;
  uint64_t size;
  onc_time born, expires; /* The first is when its age was zero. */
  onc_slice path;         /* Of the file that it came from, or empty. */
  onc_file_version version;
  uint32_t url_version; /* From before the app was called. */
} onc_cached;

typedef struct {
  onc_link link; /* Among the arrivals, and then by use. */
  onc_link bucket;
  uint64_t hash, charge;
  onc_time checked; /* When its file last was. */
  onc_cached response;
  onc_representation whole;
  char text[]; /* What the slices point to. The path ends with a NUL. */
} onc_cache_entry;

typedef struct {
  uint64_t seed, entry_limit, entries;
  onc_budget memory, descriptors; /* Any thread. A body counts until its last client has had it. */
  onc_link by_use, *buckets;
  size_t bucket_count;
  onc_buffer scratch;

  pthread_mutex_t lock; /* Guards the arrivals. No other is taken while it is held. */
  onc_link arrivals;
  atomic_bool has_arrivals;
} onc_cache_store;

/* NULL if there is no memory. */
onc_cache_store *onc_cache_store_create(uint64_t seed, uint64_t bytes, uint64_t entries,
                                        uint64_t descriptors);
/* Once no body of it is left in any output. Accepts NULL. */
void onc_cache_store_destroy(onc_cache_store *store);
void onc_cache_store_clear(onc_cache_store *store);

/* Any thread. Copies the slices, and takes over the body. False if there is no memory. */
bool onc_cache_store_offer(onc_cache_store *store, const onc_cached *response);
/* Takes in what has been offered, and makes room for it. */
void onc_cache_store_settle(onc_cache_store *store);

typedef struct {
  const onc_request *request;
  const char *head;
  onc_slice key;
  onc_codings codings;
  uint32_t url_version;
  onc_time now;
} onc_cache_query;

/* A fresh entry for the request, valid until the next call, or NULL. */
const onc_cache_entry *onc_cache_store_find(onc_cache_store *store, const onc_cache_query *query);

#endif
