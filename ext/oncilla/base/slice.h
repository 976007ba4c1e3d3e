/* Borrowed bytes with their length. */
#ifndef ONC_BASE_SLICE_H
#define ONC_BASE_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
  const char *bytes;
  size_t len;
} onc_slice;

#define ONC_LITERAL(text) ((onc_slice){"" text, sizeof(text) - 1})
#define ONC_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline onc_slice onc_slice_of(const char *text) { return (onc_slice){text, strlen(text)}; }

/* Removes up to `len` bytes from the front of `slice` and returns them. */
static inline onc_slice onc_slice_take(onc_slice *slice, size_t len) {
  onc_slice front = {slice->bytes, len < slice->len ? len : slice->len};
  if (front.len > 0) *slice = (onc_slice){slice->bytes + front.len, slice->len - front.len};
  return front;
}

/* Removes everything up to and including the first `separator`, and returns what stood before it. */
static inline onc_slice onc_slice_split(onc_slice *slice, char separator) {
  const char *found = slice->len > 0 ? memchr(slice->bytes, separator, slice->len) : NULL;
  onc_slice front = onc_slice_take(slice, found ? (size_t)(found - slice->bytes) : slice->len);
  onc_slice_take(slice, 1);
  return front;
}

static inline bool onc_slice_equals(onc_slice a, onc_slice b) {
  return a.len == b.len && (a.len == 0 || memcmp(a.bytes, b.bytes, a.len) == 0);
}

static inline char onc_lowercase(char c) { return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c); }

/* Compares with lowercase ASCII text, ignoring the case of `slice` and the locale. */
static inline bool onc_slice_spells(onc_slice slice, onc_slice lowercase) {
  if (slice.len != lowercase.len) return false;
  for (size_t i = 0; i < slice.len; i++)
    if (onc_lowercase(slice.bytes[i]) != lowercase.bytes[i]) return false;
  return true;
}

static inline bool onc_slice_starts(onc_slice slice, onc_slice lowercase) {
  return onc_slice_spells(onc_slice_take(&slice, lowercase.len), lowercase);
}

#define ONC_SPELLS(slice, text) onc_slice_spells(slice, ONC_LITERAL(text))

#endif
