/* What reads the fields of an accepted head: conditions, codings, forwarding, the cache's key and the log's
 * filter. A selection stays within its body, and a chosen coding is one that is accepted and offered.
 *
 * Input: a request's head. */
#include <stdlib.h>

#include "cache/cache_key.h"
#include "http/codings.h"
#include "http/conditions.h"
#include "http/forwarding.h"
#include "http1/head.h"
#include "log/query_filter.h"
#include "support/fuzz.h"

#define SIZE 100
#define OFFERED (1U << ONC_CODING_gzip | 1U << ONC_CODING_zstd)

static void read_fields(const onc_request *request, const char *head) {
  static const onc_proxies proxies = {true, 1, {{{[10] = 0xFF, 0xFF, 10}, 96 + 7}}};
  onc_slice fields = onc_span_in(head, request->fields);
  onc_selection part = onc_select(
      request, head,
      (onc_representation){ONC_LITERAL("\"a\""), ONC_LITERAL("Sun, 06 Nov 1994 08:49:37 GMT"), SIZE});
  if (part.offset > SIZE || part.len > SIZE - part.offset || (part.status == 206 && part.len == 0)) abort();
  onc_codings codings = onc_codings_of(fields, OFFERED);
  if (codings.chosen != ONC_IDENTITY && !(codings.accepted & OFFERED & 1U << codings.chosen)) abort();
  if (onc_forwarded_client(&proxies, fields).len >= INET6_ADDRSTRLEN || onc_forwarded_start(fields) < 0)
    abort();

  onc_buffer text = {0};
  if (onc_cache_traits_of(request, head).shareable) onc_cache_key(&text, request, head, false);
  onc_cache_variant(&text, request, head, ONC_LITERAL("a,range"));
  onc_query_filter(&text, onc_span_in(head, request->query), ONC_LITERAL("token\n_key_\n"));
  onc_buffer_destroy(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const onc_limits limits = {.target = 1024, .head = 4096, .fields = 32, .body = 1024};
  onc_head_parser parser = {0};
  if (!onc_head_parse(&parser, &limits, (onc_slice){(const char *)data, size}) &&
      parser.state == ONC_HEAD_DONE)
    read_fields(&parser.request, (const char *)data);
  return 0;
}
