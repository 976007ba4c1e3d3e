#include "log/route.h"

/* From this length, a segment with a digit is a token, a UUID or a digest, and no word such as v2 or oauth2.
 */
#define SHORTEST_TOKEN 8
#define LONGEST_WORD 40
#define LONGEST_EXTENSION 5

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static bool is_letter(char byte) { return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z'); }

static size_t count(onc_slice text, bool (*is)(char)) {
  size_t found = 0;
  for (size_t i = 0; i < text.len; i++) found += is(text.bytes[i]);
  return found;
}

static bool is_address(onc_slice segment) {
  return memchr(segment.bytes, '@', segment.len) || memmem(segment.bytes, segment.len, "%40", 3);
}

/* Rails' to_param often gives 12-some-title. */
static bool is_id(onc_slice stem) {
  onc_slice rest = stem, number = onc_slice_split(&rest, '-');
  if (number.len > 0 && count(number, is_digit) == number.len) return true;
  return stem.len > LONGEST_WORD || (stem.len >= SHORTEST_TOKEN && count(stem, is_digit) >= 2);
}

static void fold(onc_buffer *route, onc_slice segment) {
  size_t stem = segment.len;
  while (stem > 0 && (is_letter(segment.bytes[stem - 1]) || is_digit(segment.bytes[stem - 1]))) stem--;
  bool has_extension = stem > 1 && stem < segment.len && segment.bytes[stem - 1] == '.' &&
                       is_letter(segment.bytes[stem]) && segment.len - stem <= LONGEST_EXTENSION &&
                       !is_address(segment);
  onc_slice front = onc_slice_take(&segment, has_extension ? stem - 1 : segment.len);
  onc_buffer_append(route, front.len > 0 && (is_address(front) || is_id(front)) ? ONC_LITERAL(":id") : front);
  onc_buffer_append(route, segment);
}

void onc_route_fold(onc_buffer *route, onc_slice path) {
  while (path.len > 0) {
    bool more = memchr(path.bytes, '/', path.len);
    fold(route, onc_slice_split(&path, '/'));
    if (more) ONC_APPEND(route, "/");
  }
}
