#include "handlers/replay.h"

#include <inttypes.h>
#include <stdio.h>

#include "exchange/response_writer.h"

#define RANGE_ROOM 80

/* RFC 9110 15.4.5: a 304 leaves out what describes the body. A 416 must not be stored in its place. */
static bool belongs(onc_slice name, int status) {
  if (status != 304 && status != 416) return true;
  if (ONC_SPELLS(name, "cache-control") || ONC_SPELLS(name, "expires")) return status == 304;
  return !ONC_SPELLS(name, "content-type") && !ONC_SPELLS(name, "content-encoding") &&
         !ONC_SPELLS(name, "content-language");
}

static void add_range(onc_exchange *exchange, onc_selection part, uint64_t size) {
  char text[RANGE_ROOM];
  if (part.status == 416)
    snprintf(text, sizeof text, "bytes */%" PRIu64, size);
  else
    snprintf(text, sizeof text, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, part.offset,
             part.offset + part.len - 1, size);
  onc_writer_add_field(exchange, ONC_LITERAL("content-range"), onc_slice_of(text));
}

void onc_replay(onc_exchange *exchange, const onc_cache_entry *entry, onc_time now) {
  const onc_cached *response = &entry->response;
  onc_selection part = response->status == 200 ? onc_select(&exchange->request, exchange->head, entry->whole)
                                               : (onc_selection){response->status, 0, response->size};
  onc_writer_begin(exchange, part.status);
  onc_slice lines = response->lines;
  for (onc_slice name, value; onc_next_field(&lines, &name, &value);)
    if (belongs(name, part.status)) onc_writer_add_field(exchange, name, value);
  char age[RANGE_ROOM];
  snprintf(age, sizeof age, "%" PRId64, onc_later(now - response->born, 0) / ONC_SECOND);
  onc_writer_add_field(exchange, ONC_LITERAL("age"), onc_slice_of(age));
  if (part.status == 206 || part.status == 416) add_range(exchange, part, response->size);
  onc_writer_end_head(exchange, part.len, false);
  onc_writer_end_with(exchange, response->body, part.offset, part.len);
}
