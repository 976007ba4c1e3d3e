#include "http1/chunked.h"

static int hex_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  if (c >= 'a' && c <= 'f') return c - 'a' + 10;
  if (c >= 'A' && c <= 'F') return c - 'A' + 10;
  return -1;
}

static onc_refusal go(onc_chunked *chunked, bool allowed, onc_chunk_state next) {
  chunked->state = next;
  return allowed ? ONC_ACCEPTED : ONC_BAD_CHUNK;
}

/* RFC 9112 7.1.1: blanks may follow a size or an extension only on the way to another extension. */
static onc_refusal after_item(onc_chunked *chunked, char c) {
  if (c == ';') return go(chunked, true, ONC_CHUNK_NAME_START);
  if (c == '\r') return go(chunked, chunked->state != ONC_CHUNK_BLANKS, ONC_CHUNK_SIZE_LF);
  return go(chunked, onc_is_blank(c), ONC_CHUNK_BLANKS);
}

static onc_refusal after_name(onc_chunked *chunked, char c) {
  if (c == '=') return go(chunked, true, ONC_CHUNK_VALUE_START);
  if (onc_is_blank(c)) return go(chunked, true, ONC_CHUNK_NAME_END);
  return c == '\r' && chunked->state == ONC_CHUNK_NAME_END ? ONC_BAD_CHUNK : after_item(chunked, c);
}

/* A proxy may follow an open quote past the line's end, and would then see other chunks than these. */
static onc_refusal read_quoted(onc_chunked *chunked, char c) {
  if (c == '"') return go(chunked, true, ONC_CHUNK_VALUE_END);
  return go(chunked, onc_char_is(c, ONC_CHAR_VALUE), c == '\\' ? ONC_CHUNK_ESCAPED : ONC_CHUNK_QUOTED);
}

static onc_refusal start_token(onc_chunked *chunked, char c, onc_chunk_state next) {
  return onc_is_blank(c) ? ONC_ACCEPTED : go(chunked, onc_char_is(c, ONC_CHAR_TOKEN), next);
}

static onc_refusal read_size(onc_chunked *chunked, char c) {
  int digit = hex_value(c);
  if (digit < 0) return chunked->state == ONC_CHUNK_SIZE ? after_item(chunked, c) : ONC_BAD_CHUNK;
  if (chunked->left > UINT64_MAX >> 4) return ONC_LARGE_BODY;
  chunked->left = chunked->left << 4 | (unsigned)digit;
  return go(chunked, true, ONC_CHUNK_SIZE);
}

/* RFC 9112 7.1.1: with a limit on each line alone, every byte of a body could bring a head's worth more. */
static void earn_framing(onc_chunked *chunked) {
  uint64_t unearned = chunked->excess > ONC_CHUNK_ALLOWANCE ? chunked->excess - ONC_CHUNK_ALLOWANCE : 0;
  chunked->excess = unearned > chunked->left ? unearned - chunked->left : 0;
}

static onc_refusal begin_chunk(onc_chunked *chunked, const onc_limits *limits, char c) {
  if (chunked->left > limits->body - chunked->total) return ONC_LARGE_BODY;
  chunked->total += chunked->left;
  if (chunked->left > 0) earn_framing(chunked);
  return go(chunked, c == '\n', chunked->left > 0 ? ONC_CHUNK_DATA : ONC_CHUNK_TRAILER_START);
}

/* Stays in the state while `c` is in `class`, and leaves it at `end`. */
static onc_refusal run_until(onc_chunked *chunked, char c, onc_char_class class, char end,
                             onc_chunk_state next) {
  return c == end ? go(chunked, true, next) : go(chunked, onc_char_is(c, class), chunked->state);
}

static onc_refusal read_framing(onc_chunked *chunked, const onc_limits *limits, char c) {
  switch (chunked->state) {
  case ONC_CHUNK_SIZE_START:
  case ONC_CHUNK_SIZE: return read_size(chunked, c);
  case ONC_CHUNK_BLANKS:
  case ONC_CHUNK_VALUE_END: return after_item(chunked, c);
  case ONC_CHUNK_NAME_START: return start_token(chunked, c, ONC_CHUNK_NAME);
  case ONC_CHUNK_NAME: return onc_char_is(c, ONC_CHAR_TOKEN) ? ONC_ACCEPTED : after_name(chunked, c);
  case ONC_CHUNK_NAME_END: return after_name(chunked, c);
  case ONC_CHUNK_VALUE_START:
    return c == '"' ? go(chunked, true, ONC_CHUNK_QUOTED) : start_token(chunked, c, ONC_CHUNK_TOKEN);
  case ONC_CHUNK_TOKEN: return onc_char_is(c, ONC_CHAR_TOKEN) ? ONC_ACCEPTED : after_item(chunked, c);
  case ONC_CHUNK_QUOTED: return read_quoted(chunked, c);
  case ONC_CHUNK_ESCAPED: return go(chunked, onc_char_is(c, ONC_CHAR_VALUE), ONC_CHUNK_QUOTED);
  case ONC_CHUNK_SIZE_LF: return begin_chunk(chunked, limits, c);
  case ONC_CHUNK_DATA_CR: return go(chunked, c == '\r', ONC_CHUNK_DATA_LF);
  case ONC_CHUNK_DATA_LF: return go(chunked, c == '\n', ONC_CHUNK_SIZE_START);
  case ONC_CHUNK_TRAILER_START:
    if (c == '\r') return go(chunked, true, ONC_CHUNK_LAST_LF);
    return go(chunked, onc_char_is(c, ONC_CHAR_TOKEN), ONC_CHUNK_TRAILER_NAME);
  case ONC_CHUNK_TRAILER_NAME: return run_until(chunked, c, ONC_CHAR_TOKEN, ':', ONC_CHUNK_TRAILER_VALUE);
  case ONC_CHUNK_TRAILER_VALUE: return run_until(chunked, c, ONC_CHAR_VALUE, '\r', ONC_CHUNK_TRAILER_LF);
  case ONC_CHUNK_TRAILER_LF: return go(chunked, c == '\n', ONC_CHUNK_TRAILER_START);
  case ONC_CHUNK_LAST_LF: return go(chunked, c == '\n', ONC_CHUNK_DONE);
  case ONC_CHUNK_DATA:
  case ONC_CHUNK_DONE: break;
  }
  return ONC_BAD_CHUNK;
}

onc_refusal onc_chunked_decode(onc_chunked *chunked, const onc_limits *limits, onc_slice *input,
                               onc_slice *data) {
  *data = (onc_slice){0};
  while (input->len > 0 && chunked->state != ONC_CHUNK_DONE) {
    if (chunked->state == ONC_CHUNK_DATA) {
      *data = onc_slice_take(input, chunked->left < input->len ? (size_t)chunked->left : input->len);
      chunked->left -= data->len;
      if (chunked->left == 0) chunked->state = ONC_CHUNK_DATA_CR;
      break;
    }
    if (++chunked->excess > limits->head)
      return chunked->state >= ONC_CHUNK_TRAILER_START ? ONC_LARGE_HEAD : ONC_LONG_EXTENSIONS;
    onc_refusal refusal = read_framing(chunked, limits, onc_slice_take(input, 1).bytes[0]);
    if (refusal) return refusal;
  }
  return ONC_ACCEPTED;
}
