#include "http1/head.h"

#include "http/target.h"

enum { TLS_HANDSHAKE_RECORD = 0x16 };

/* Each step reads one part of the head and sets the next state. It leaves the state alone to ask for more. */

static onc_refusal read_method(onc_head_parser *parser, onc_slice input) {
  size_t end = onc_skip(input, parser->scanned, ONC_CHAR_TOKEN);
  parser->scanned = (uint32_t)end;
  if (end == input.len) return ONC_ACCEPTED;
  if (input.bytes[0] == TLS_HANDSHAKE_RECORD) return ONC_TLS_HANDSHAKE;
  if (end == 0 || input.bytes[end] != ' ') return ONC_BAD_METHOD;

  parser->request.method.len = parser->scanned++;
  parser->request.is_head = onc_slice_equals((onc_slice){input.bytes, end}, ONC_LITERAL("HEAD"));
  parser->request.target.at = parser->scanned;
  parser->state = ONC_HEAD_TARGET;
  return ONC_ACCEPTED;
}

static onc_refusal read_target(onc_head_parser *parser, const onc_limits *limits, onc_slice input) {
  onc_request *request = &parser->request;
  size_t end = onc_skip(input, parser->scanned, ONC_CHAR_TARGET);
  parser->scanned = (uint32_t)end;
  request->target.len = parser->scanned - request->target.at;
  if (request->target.len > limits->target) return ONC_LONG_TARGET;
  if (end == input.len) return ONC_ACCEPTED;
  if (input.bytes[end] == '\r' || input.bytes[end] == '\n') return ONC_BAD_VERSION;
  /* RFC 9113 3.4: this is how HTTP/2 opens. */
  if (onc_slice_equals((onc_slice){input.bytes, end}, ONC_LITERAL("PRI *"))) return ONC_UNKNOWN_VERSION;
  if (input.bytes[end] != ' ' || !onc_split_target(request, input.bytes)) return ONC_BAD_TARGET;

  parser->scanned++;
  parser->state = ONC_HEAD_VERSION;
  return ONC_ACCEPTED;
}

/* RFC 9112 2.2 allows a bare LF, but a proxy that reads it otherwise could be made to smuggle a request. */
static onc_refusal read_version(onc_head_parser *parser, onc_slice input) {
  const onc_slice pattern = ONC_LITERAL("HTTP/#.#\r\n");
  const char *version = input.bytes + parser->scanned;
  for (size_t i = 0; i < pattern.len; i++) {
    if (parser->scanned + i == input.len) return ONC_ACCEPTED;
    bool matches =
        pattern.bytes[i] == '#' ? onc_char_is(version[i], ONC_CHAR_DIGIT) : version[i] == pattern.bytes[i];
    if (!matches) return ONC_BAD_VERSION;
  }
  if (version[5] != '1') return ONC_UNKNOWN_VERSION;

  parser->request.http11 = version[7] != '0'; /* RFC 9110 2.5: a later minor version reads as 1.1. */
  parser->scanned += (uint32_t)pattern.len;
  parser->request.fields.at = parser->name.at = parser->scanned;
  parser->state = ONC_HEAD_NAME;
  return ONC_ACCEPTED;
}

/* RFC 9112 6.1: chunked comes once, and last. */
static onc_refusal note_codings(onc_head_parser *parser, onc_slice list) {
  parser->has_coding = true;
  onc_slice coding;
  while (onc_next_item(&list, &coding)) {
    if (parser->request.chunked) return ONC_BAD_FRAMING;
    parser->request.chunked = ONC_SPELLS(coding, "chunked");
    parser->has_other_coding |= !parser->request.chunked;
  }
  return ONC_ACCEPTED;
}

/* RFC 9112 3.2: Host must be sound even where an absolute target overrules it. */
static onc_refusal note_host(onc_head_parser *parser, const char *head, onc_slice value) {
  onc_request overruled;
  if (parser->has_host) return ONC_BAD_HOST;
  parser->has_host = true;
  bool sound = onc_split_authority(parser->request.absolute ? &overruled : &parser->request, head, value);
  return sound ? ONC_ACCEPTED : ONC_BAD_HOST;
}

static onc_refusal note_field(onc_head_parser *parser, const char *head, onc_slice name, onc_slice value) {
  onc_request *request = &parser->request;
  if (ONC_SPELLS(name, "host")) return note_host(parser, head, onc_trim(value));
  if (ONC_SPELLS(name, "transfer-encoding")) return note_codings(parser, value);
  /* A proxy that reads underscores as dashes would see the body end elsewhere. */
  if (ONC_SPELLS(name, "transfer_encoding") || ONC_SPELLS(name, "content_length")) return ONC_BAD_FRAMING;
  if (ONC_SPELLS(name, "content-length")) {
    if (request->has_length || !onc_parse_decimal(onc_trim(value), &request->content_length))
      return ONC_BAD_LENGTH;
    request->has_length = true;
  } else if (ONC_SPELLS(name, "connection")) {
    parser->asks_close |= onc_list_holds(value, ONC_LITERAL("close"));
    parser->asks_keep_alive |= onc_list_holds(value, ONC_LITERAL("keep-alive"));
  } else if (ONC_SPELLS(name, "expect")) {
    /* RFC 9110 10.1.1: an HTTP/1.0 client cannot read an interim response. */
    request->expects_continue |= request->http11 && onc_list_holds(value, ONC_LITERAL("100-continue"));
  }
  return ONC_ACCEPTED;
}

static onc_refusal finish(onc_head_parser *parser, const onc_limits *limits) {
  onc_request *request = &parser->request;
  if (request->http11 && !parser->has_host) return ONC_BAD_HOST;
  /* RFC 9112 6.1 and 6.3 */
  if (parser->has_coding && (request->has_length || !request->http11 || !request->chunked))
    return ONC_BAD_FRAMING;
  if (parser->has_other_coding) return ONC_UNKNOWN_CODING;
  if (request->content_length > limits->body) return ONC_LARGE_BODY;

  request->fields.len = parser->scanned - request->fields.at;
  request->head_len = parser->scanned + 2;
  request->keep_alive =
      !parser->asks_close && (request->http11 || parser->asks_keep_alive); /* RFC 9112 9.3 */
  /* RFC 9110 9.3.6: what follows a CONNECT may be meant for a tunnel, and must not be read as a request. */
  request->keep_alive &= !request->is_connect;
  parser->state = ONC_HEAD_DONE;
  return ONC_ACCEPTED;
}

/* RFC 9112 5.1 and 5.2: space before the colon and folded lines are both malformed names. */
static onc_refusal read_name(onc_head_parser *parser, const onc_limits *limits, onc_slice input) {
  size_t end = onc_skip(input, parser->scanned, ONC_CHAR_TOKEN);
  parser->scanned = (uint32_t)end;
  parser->name.len = parser->scanned - parser->name.at;
  if (end == input.len) return ONC_ACCEPTED;

  if (parser->name.len == 0 && input.bytes[end] == '\r') {
    if (end + 1 == input.len) return ONC_ACCEPTED;
    return input.bytes[end + 1] == '\n' ? finish(parser, limits) : ONC_BAD_LINE_END;
  }
  if (parser->name.len == 0 && input.bytes[end] == '\n') return ONC_BAD_LINE_END;
  if (parser->name.len == 0 || input.bytes[end] != ':') return ONC_BAD_FIELD_NAME;
  if (++parser->field_count > limits->fields) return ONC_MANY_FIELDS;

  parser->scanned++;
  parser->state = ONC_HEAD_VALUE;
  return ONC_ACCEPTED;
}

static onc_refusal read_value(onc_head_parser *parser, onc_slice input) {
  size_t end = onc_skip(input, parser->scanned, ONC_CHAR_VALUE);
  parser->scanned = (uint32_t)end;
  if (end == input.len) return ONC_ACCEPTED;
  if (input.bytes[end] != '\r') return input.bytes[end] == '\n' ? ONC_BAD_LINE_END : ONC_BAD_FIELD_VALUE;
  if (end + 1 == input.len) return ONC_ACCEPTED;
  if (input.bytes[end + 1] != '\n') return ONC_BAD_LINE_END;

  size_t start = (size_t)parser->name.at + parser->name.len + 1;
  onc_slice name = onc_span_in(input.bytes, parser->name), value = {input.bytes + start, end - start};
  parser->name.at = parser->scanned += 2;
  parser->state = ONC_HEAD_NAME;
  return note_field(parser, input.bytes, name, value);
}

static onc_refusal step(onc_head_parser *parser, const onc_limits *limits, onc_slice input) {
  switch (parser->state) {
  case ONC_HEAD_METHOD: return read_method(parser, input);
  case ONC_HEAD_TARGET: return read_target(parser, limits, input);
  case ONC_HEAD_VERSION: return read_version(parser, input);
  case ONC_HEAD_NAME: return read_name(parser, limits, input);
  case ONC_HEAD_VALUE: return read_value(parser, input);
  case ONC_HEAD_DONE: break;
  }
  return ONC_ACCEPTED;
}

onc_refusal onc_head_parse(onc_head_parser *parser, const onc_limits *limits, onc_slice input) {
  uint64_t most = limits->head < UINT32_MAX ? limits->head : UINT32_MAX;
  if (input.len > most) input.len = (size_t)most;

  onc_head_state before;
  do {
    before = parser->state;
    onc_refusal refusal = step(parser, limits, input);
    if (refusal) return refusal;
  } while (parser->state != before);

  if (parser->state == ONC_HEAD_DONE || input.len < most) return ONC_ACCEPTED;
  return parser->state == ONC_HEAD_TARGET ? ONC_LONG_TARGET : ONC_LARGE_HEAD;
}
