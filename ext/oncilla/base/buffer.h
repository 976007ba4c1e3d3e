/* Growable bytes. All zeroes is an empty buffer that owns no memory.
 *
 * A failed allocation sets `failed` and makes later appends do nothing, so a writer checks once, at the end.
 */
#ifndef ONC_BASE_BUFFER_H
#define ONC_BASE_BUFFER_H

#include <stdint.h>

#include "base/slice.h"

typedef struct {
  char *bytes;
  size_t len, capacity;
  bool failed;
} onc_buffer;

/* Makes room for `more` bytes after `len`. */
bool onc_buffer_reserve(onc_buffer *buffer, size_t more);
void onc_buffer_append_decimal(onc_buffer *buffer, uint64_t number);
/* Writes 1500 with 3 places as 1.500, whatever the locale. */
void onc_buffer_append_fixed(onc_buffer *buffer, uint64_t number, int places);
void onc_buffer_append_hex(onc_buffer *buffer, uint64_t number);
__attribute__((format(printf, 2, 3))) void onc_buffer_printf(onc_buffer *buffer, const char *format, ...);
/* Removes the first `len` bytes. An emptied buffer gives its memory back. */
void onc_buffer_consume(onc_buffer *buffer, size_t len);
/* Leaves an empty, usable buffer. */
void onc_buffer_destroy(onc_buffer *buffer);

static inline void onc_buffer_append(onc_buffer *buffer, onc_slice slice) {
  if (slice.len == 0 || buffer->failed) return;
  if (slice.len > buffer->capacity - buffer->len && !onc_buffer_reserve(buffer, slice.len)) return;
  memcpy(buffer->bytes + buffer->len, slice.bytes, slice.len);
  buffer->len += slice.len;
}

/* Empties it for another use, and keeps its memory. */
static inline void onc_buffer_clear(onc_buffer *buffer) {
  buffer->len = 0;
  buffer->failed = false;
}

#define ONC_APPEND(buffer, text) onc_buffer_append(buffer, ONC_LITERAL(text))

static inline onc_slice onc_buffer_slice(const onc_buffer *buffer) {
  return (onc_slice){buffer->bytes, buffer->len};
}

#endif
