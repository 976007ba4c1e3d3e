/* The HTTP/1 encoder. Whatever the app gives it, a client reads exactly one response, with the app's status,
 * fields and body and no other line. The connection stays open only if the client can tell where that ends.
 *
 * Input: three digits of status, a byte of flags, a digit that counts the fields, and then names, values and
 * pieces of the body, each ended by a bar. */
#include "http1/encoder.h"
#include "support/fuzz.h"
#include "support/model.h"

enum { OLD = 1, ASKS_CLOSE = 2, HEAD = 4, CONNECT = 8, STREAMED = 16, HIJACKED = 32, DRAINING = 128 };

typedef struct {
  int status;
  onc_request request;
  bool streamed, hijacked, may_keep_alive;
  onc_buffer lines; /* Those that must be sent as they are. */
  onc_buffer body;
  bool has_coding;
  uint64_t length;
} intention;

/* What a client learns from the head. */
typedef struct {
  size_t lengths, dates;
  uint64_t length;
  bool has_coding, close, keep_alive;
  onc_slice last_coding;
  onc_buffer lines;
} impression;

/* The server has a say in these. */
static bool managed(onc_slice name) {
  return ONC_SPELLS(name, "content-length") || ONC_SPELLS(name, "transfer-encoding") ||
         ONC_SPELLS(name, "connection") || ONC_SPELLS(name, "date");
}

static void note_line(onc_buffer *lines, onc_slice name, onc_slice value) {
  if (managed(name)) return;
  onc_buffer_append(lines, name);
  ONC_APPEND(lines, ":");
  onc_buffer_append(lines, value);
  ONC_APPEND(lines, "\n");
}

static void intend_field(intention *meant, onc_slice name, onc_slice value) {
  if (!model_is_token(name)) return;
  do {
    onc_slice line = model_trim(onc_slice_split(&value, '\n'));
    if (!model_is_text(line)) continue;
    note_line(&meant->lines, name, line);
    meant->has_coding |= ONC_SPELLS(name, "transfer-encoding");
    if (ONC_SPELLS(name, "content-length")) model_number(line, 10, &meant->length);
  } while (value.len > 0);
}

static intention take_circumstances(onc_slice *input) {
  intention meant = {.length = ONC_LENGTH_UNKNOWN};
  for (int place = 0; place < 3; place++) meant.status = meant.status * 10 + (int)take_digit(input);
  if (meant.status < 100) meant.status += 100;
  uint8_t flags = take_byte(input);
  meant.request = (onc_request){.http11 = !(flags & OLD),
                                .keep_alive = !(flags & (ASKS_CLOSE | CONNECT)),
                                .is_head = (flags & (HEAD | CONNECT)) == HEAD,
                                .is_connect = flags & CONNECT};
  meant.streamed = flags & STREAMED;
  meant.hijacked = flags & HIJACKED;
  meant.may_keep_alive = !(flags & DRAINING);
  return meant;
}

/* Returns whether the encoder would keep the connection. */
static bool write_response(onc_slice input, intention *meant, onc_buffer *out) {
  onc_response response;
  onc_response_begin(&response, meant->status);
  onc_h1_begin_head(out, meant->status);
  for (unsigned left = take_digit(&input); left > 0; left--) {
    onc_slice name = onc_slice_split(&input, '|'), value = onc_slice_split(&input, '|');
    char *own_name = exact_copy(name), *own_value = exact_copy(value);
    onc_response_add_field(&response, out, (onc_slice){own_name, name.len},
                           (onc_slice){own_value, value.len});
    intend_field(meant, name, value);
    free(own_name);
    free(own_value);
  }
  for (onc_slice pieces = input; pieces.len > 0;)
    onc_buffer_append(&meant->body, onc_slice_split(&pieces, '|'));
  onc_response_end_head(&response, &meant->request, meant->streamed ? ONC_LENGTH_UNKNOWN : meant->body.len,
                        meant->hijacked);
  onc_h1_encoder encoder = onc_h1_end_head(out, &response, &meant->request, meant->may_keep_alive, 0);
  while (input.len > 0) {
    onc_slice piece = onc_slice_split(&input, '|');
    uint64_t room = onc_response_add_to_body(&response, piece.len);
    REQUIRE(room <= piece.len);
    onc_h1_begin_data(&encoder, out, room);
    onc_buffer_append(out, onc_slice_take(&piece, room));
    onc_h1_end_data(&encoder, out, room);
  }
  onc_h1_end(&encoder, out, &response);
  return encoder.keep_alive;
}

static impression read_head(onc_slice *wire, int status) {
  onc_slice line;
  uint64_t code;
  REQUIRE(model_take_line(wire, &line) && take_prefix(&line, ONC_LITERAL("HTTP/1.1 ")));
  REQUIRE(model_number(onc_slice_take(&line, 3), 10, &code) && code == (uint64_t)status);
  REQUIRE(take_byte(&line) == ' ');

  impression seen = {0};
  for (model_field field;;) {
    REQUIRE(model_take_field(wire, &field));
    if (field.name.len == 0) return seen;
    note_line(&seen.lines, field.name, field.value);
    seen.dates += ONC_SPELLS(field.name, "date");
    if (ONC_SPELLS(field.name, "content-length")) {
      REQUIRE(++seen.lengths == 1 && model_number(field.value, 10, &seen.length));
    } else if (ONC_SPELLS(field.name, "transfer-encoding")) {
      seen.has_coding = true;
      model_last_item(field.value, &seen.last_coding);
    } else if (ONC_SPELLS(field.name, "connection")) {
      seen.close |= model_list_holds(field.value, "close");
      seen.keep_alive |= model_list_holds(field.value, "keep-alive");
    }
  }
}

static void check_chunks(const intention *meant, onc_slice wire) {
  onc_buffer body = {0};
  REQUIRE(meant->request.http11 && model_take_chunks(&wire, &body) && wire.len == 0);
  REQUIRE(onc_slice_equals(onc_buffer_slice(&body), onc_buffer_slice(&meant->body)));
  onc_buffer_destroy(&body);
}

/* RFC 9112 6.3, rule by rule. Returns whether the client knows that the response has ended. */
static bool check_body(const intention *meant, const impression *seen, onc_slice wire) {
  onc_slice body = onc_buffer_slice(&meant->body);
  bool bare = meant->status < 200 || meant->status == 204;
  bool tunnel = meant->request.is_connect && meant->status / 100 == 2;
  REQUIRE(!seen->has_coding || (!bare && seen->lengths == 0));
  REQUIRE(seen->lengths == 0 || (!bare && !tunnel));
  if (seen->lengths > 0)
    REQUIRE(seen->length == (meant->length != ONC_LENGTH_UNKNOWN ? meant->length : body.len));

  if (!meant->hijacked && (bare || meant->status == 304 || meant->request.is_head)) {
    REQUIRE(wire.len == 0);
    return meant->status >= 200;
  }
  if (meant->hijacked || tunnel || meant->has_coding || (!seen->has_coding && seen->lengths == 0)) {
    REQUIRE(onc_slice_equals(wire, body));
    /* An app that names a coding is trusted to have applied it. */
    return !meant->hijacked && meant->request.http11 && ONC_SPELLS(seen->last_coding, "chunked");
  }
  if (seen->has_coding) {
    check_chunks(meant, wire);
    return true;
  }
  REQUIRE(onc_slice_equals(wire, onc_slice_take(&body, seen->length)));
  return meant->body.len == seen->length;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len) {
  onc_slice input = {(const char *)bytes, len};
  intention meant = take_circumstances(&input);
  onc_buffer out = {0};
  bool kept = write_response(input, &meant, &out);

  onc_slice wire = onc_buffer_slice(&out);
  impression seen = read_head(&wire, meant.status);
  REQUIRE(seen.dates > 0 && onc_slice_equals(onc_buffer_slice(&seen.lines), onc_buffer_slice(&meant.lines)));
  bool ended = check_body(&meant, &seen, wire);
  REQUIRE(kept == (ended && !seen.close && meant.request.keep_alive && meant.may_keep_alive));
  REQUIRE(!kept || meant.request.http11 || seen.keep_alive);
  /* Only a stream can turn out to differ from its length after the head has left. */
  REQUIRE(kept || seen.close || meant.status == 101 || meant.streamed);

  onc_buffer_destroy(&out);
  onc_buffer_destroy(&seen.lines);
  onc_buffer_destroy(&meant.lines);
  onc_buffer_destroy(&meant.body);
  return 0;
}
