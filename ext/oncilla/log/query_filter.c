#include "log/query_filter.h"

#include "http/grammar.h"

static int hex_value(char digit) { return digit <= '9' ? digit - '0' : onc_lowercase(digit) - 'a' + 10; }

static char take_decoded(onc_slice *name) {
  char c = onc_slice_take(name, 1).bytes[0];
  if (c != '%' || name->len < 2 || !onc_all((onc_slice){name->bytes, 2}, ONC_CHAR_HEX)) return c;
  const char *digits = onc_slice_take(name, 2).bytes;
  return (char)(hex_value(digits[0]) * 16 + hex_value(digits[1]));
}

static bool looks_secret(onc_slice name, onc_slice words) {
  onc_buffer plain = {0};
  ONC_APPEND(&plain, "_");
  while (name.len > 0) {
    char c = onc_lowercase(take_decoded(&name));
    bool kept = (c >= 'a' && c <= 'z') || onc_char_is(c, ONC_CHAR_DIGIT);
    onc_buffer_append(&plain, (onc_slice){kept ? &c : "_", 1});
  }
  ONC_APPEND(&plain, "_");
  bool secret = plain.failed;
  while (!secret && words.len > 0) {
    onc_slice word = onc_slice_split(&words, '\n');
    secret = memmem(plain.bytes, plain.len, word.bytes, word.len) != NULL;
  }
  onc_buffer_destroy(&plain);
  return secret;
}

/* Some parsers also split at a semicolon, so a parameter may hide behind one. */
void onc_query_filter(onc_buffer *out, onc_slice query, onc_slice words) {
  while (query.len > 0) {
    size_t end = 0;
    while (end < query.len && !strchr("=&;", query.bytes[end])) end++;
    bool hidden =
        end < query.len && query.bytes[end] == '=' && looks_secret((onc_slice){query.bytes, end}, words);
    onc_buffer_append(out, onc_slice_take(&query, end + 1));
    if (!hidden) continue;
    ONC_APPEND(out, "[FILTERED]");
    const char *next = memchr(query.bytes, '&', query.len);
    onc_slice_take(&query, next ? (size_t)(next - query.bytes) : query.len);
  }
}
