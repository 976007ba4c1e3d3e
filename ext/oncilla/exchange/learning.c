#include "exchange/learning.h"

#include "cache/cache_key.h"
#include "io/descriptor.h"

static void conclude(onc_exchange *exchange, onc_cache_state state) {
  exchange->cache.state = state;
  onc_wakeup_set(&exchange->context->wakeup, onc_now() + ONC_BATCH_DELAY);
}

void onc_learn_nothing(onc_exchange *exchange) { conclude(exchange, ONC_CACHE_UNSTORABLE); }

/* A file that has changed during the request may be a scratch file, or no longer what was read. */
static bool take_body(const onc_exchange *exchange, const onc_lesson *lesson, onc_cached *response) {
  onc_file *file = lesson->path.len > 0 ? onc_file_adopt(onc_duplicate(lesson->fd)) : NULL;
  bool sound = lesson->path.len == 0 || (file && onc_file_version_of(file->fd, &response->version) &&
                                         !onc_file_is_recent(file, onc_now() - exchange->job.started));
  if (sound && file && !lesson->body.bytes) {
    response->body = onc_file_retain(file);
    response->size = response->version.size;
    onc_file_remember(file, 0, response->size);
  } else if (sound) {
    response->body = onc_file_in_memory(lesson->body);
    response->size = lesson->body.len;
  }
  onc_file_release(file);
  return response->body != NULL;
}

/* Rails serves a precompressed file even to a client that has refused its coding. */
static bool has_acceptable_coding(const onc_cached *response) {
  onc_slice lines = response->lines;
  for (onc_slice name, value; onc_next_field(&lines, &name, &value);)
    if (ONC_SPELLS(name, "content-encoding") && !(response->codings.accepted & 1U << onc_coding_named(value)))
      return false;
  return true;
}

void onc_learn(onc_exchange *exchange, const onc_lesson *lesson) {
  onc_context *context = exchange->context;
  onc_buffer key = {0}, variant = {0};
  onc_cache_key(&key, &exchange->request, exchange->head, exchange->client.secure);
  onc_cache_variant(&variant, &exchange->request, exchange->head, lesson->vary);
  onc_time born = onc_now() - lesson->age;
  onc_cached response = {.key = onc_buffer_slice(&key),
                         .vary = lesson->vary,
                         .variant = onc_buffer_slice(&variant),
                         .scope = lesson->scope,
                         .codings = onc_codings_of(onc_exchange_fields(exchange), context->settings.codings),
                         .status = lesson->status,
                         .lines = lesson->lines,
                         .born = born,
                         .expires = born + lesson->lifetime,
                         .path = lesson->path,
                         .url_version = exchange->cache.url_version};
  bool stored = !key.failed && !variant.failed && has_acceptable_coding(&response) &&
                take_body(exchange, lesson, &response) && onc_cache_store_offer(context->cache, &response);
  onc_buffer_destroy(&key);
  onc_buffer_destroy(&variant);
  conclude(exchange, stored ? ONC_CACHE_STORED : ONC_CACHE_UNSTORABLE);
}
