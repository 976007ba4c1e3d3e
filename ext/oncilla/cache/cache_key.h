/* Which requests may share a response. Keys are compared whole, so no hash can bring two of them together. */
#ifndef ONC_CACHE_CACHE_KEY_H
#define ONC_CACHE_CACHE_KEY_H

#include "base/buffer.h"
#include "http/request.h"

typedef struct {
  bool shareable; /* A GET or HEAD with no body, upgrade or credentials but cookies. */
  bool cookies;
  bool conditional; /* The app may answer it with a 304. */
} onc_cache_traits;

onc_cache_traits onc_cache_traits_of(const onc_request *request, const char *head);
/* Appends all that an app builds its URLs from. */
void onc_cache_key(onc_buffer *key, const onc_request *request, const char *head, bool secure);
/* Appends the request's lines for each of `names`, which are lowercase, with dashes, and between commas. */
void onc_cache_variant(onc_buffer *variant, const onc_request *request, const char *head, onc_slice names);

#endif
