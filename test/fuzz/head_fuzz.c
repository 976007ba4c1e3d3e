/* Request heads, with their targets and routes. An accepted head means what the model says, however it was
 * split, and only a limit that it exceeds can refuse it. An ordinary head is accepted, and no whole one
 * waits.
 *
 * Input: the size of each read, the limits on target, head, fields and body, and then pipelined requests. */
#include "log/route.h"
#include "support/fuzz.h"
#include "support/model.h"
#include "support/reading.h"

static const onc_limits unlimited = {NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT};

/* What the model makes of the fields. */
typedef struct {
  size_t count, hosts, lengths, codings;
  onc_slice host, last_coding;
  uint64_t length;
  bool close, keep_alive, expects_continue;
} survey;

static onc_slice part(const reading *read, onc_span span) {
  REQUIRE((uint64_t)span.at + span.len <= read->head.len);
  return onc_span_in(read->head.bytes, span);
}

static bool holds_any(onc_slice text, const char *bytes) {
  for (; *bytes; bytes++)
    if (memchr(text.bytes, *bytes, text.len)) return true;
  return false;
}

static void check_request_line(const reading *read, onc_slice line) {
  const onc_request *request = &read->request;
  onc_slice method = onc_slice_split(&line, ' '), target = onc_slice_split(&line, ' ');
  REQUIRE(model_is_token(method) && onc_slice_equals(method, part(read, request->method)));
  REQUIRE(target.len > 0 && !holds_any(target, "\t") &&
          onc_slice_equals(target, part(read, request->target)));
  REQUIRE(take_prefix(&line, ONC_LITERAL("HTTP/1.")) && line.len == 1 && holds_any(line, "0123456789"));
  REQUIRE(request->http11 == (line.bytes[0] != '0'));
  REQUIRE(request->is_head == onc_slice_equals(method, ONC_LITERAL("HEAD")));
  REQUIRE(request->is_connect == onc_slice_equals(method, ONC_LITERAL("CONNECT")));
}

/* The parts, put together again, are the target. */
static void check_target(const reading *read) {
  const onc_request *request = &read->request;
  onc_slice rest = part(read, request->target), path = part(read, request->path);
  if (request->is_connect) {
    REQUIRE(onc_slice_equals(rest, part(read, request->authority)) && request->port.len > 0);
    return;
  }
  if (request->absolute) {
    REQUIRE(model_is_token(onc_slice_split(&rest, ':')) && take_prefix(&rest, ONC_LITERAL("//")));
    REQUIRE(request->host.len > 0 && take_prefix(&rest, part(read, request->authority)));
  }
  if (onc_slice_equals(path, ONC_LITERAL("*")))
    REQUIRE(onc_slice_equals(part(read, request->method), ONC_LITERAL("OPTIONS")));
  else
    REQUIRE(path.len > 0 ? path.bytes[0] == '/' : request->absolute);
  REQUIRE(take_prefix(&rest, path) && !holds_any(path, "?#"));
  onc_slice query = part(read, request->query);
  REQUIRE(take_prefix(&rest, ONC_LITERAL("?")) ? take_prefix(&rest, query) : query.len == 0);
  REQUIRE(!holds_any(query, "#") && (rest.len == 0 || rest.bytes[0] == '#'));
}

/* Nothing in it could end the authority of a URL that the app builds. */
static void check_authority(const reading *read) {
  onc_slice rest = part(read, read->request.authority), port = part(read, read->request.port);
  REQUIRE(!holds_any(rest, "/?#@\\\"<> \t"));
  REQUIRE(take_prefix(&rest, part(read, read->request.host)));
  REQUIRE(rest.len == 0 || take_byte(&rest) == ':');
  REQUIRE(onc_slice_equals(rest, port) && (port.len == 0 || model_number(port, 10, &(uint64_t){0})));
}

/* Each segment stays, or becomes :id and keeps its extension. No email address stays. */
static void check_route(onc_slice path) {
  char *copy = exact_copy(path);
  onc_buffer route = {0}, again = {0};
  onc_route_fold(&route, (onc_slice){copy, path.len});
  onc_slice folded = onc_buffer_slice(&route);
  onc_route_fold(&again, folded);
  REQUIRE(onc_slice_equals(folded, onc_buffer_slice(&again)));
  REQUIRE(path.len == 0 || (folded.len > 0 && !holds_any(folded, "@")));
  while (path.len > 0) {
    onc_slice given = onc_slice_split(&path, '/'), named = onc_slice_split(&folded, '/');
    if (onc_slice_equals(given, named)) continue;
    REQUIRE(take_prefix(&named, ONC_LITERAL(":id")) && named.len < given.len);
    onc_slice_take(&given, given.len - named.len);
    REQUIRE(onc_slice_equals(given, named) && (named.len == 0 || named.bytes[0] == '.'));
  }
  REQUIRE(folded.len == 0);
  onc_buffer_destroy(&route);
  onc_buffer_destroy(&again);
  free(copy);
}

static void note(survey *seen, model_field field) {
  seen->count++;
  if (ONC_SPELLS(field.name, "host")) {
    seen->hosts++;
    seen->host = field.value;
  } else if (ONC_SPELLS(field.name, "content-length")) {
    seen->lengths++;
    REQUIRE(model_number(field.value, 10, &seen->length));
  } else if (ONC_SPELLS(field.name, "transfer-encoding")) {
    seen->codings++;
    model_last_item(field.value, &seen->last_coding);
  } else if (ONC_SPELLS(field.name, "connection")) {
    seen->close |= model_list_holds(field.value, "close");
    seen->keep_alive |= model_list_holds(field.value, "keep-alive");
  } else if (ONC_SPELLS(field.name, "expect")) {
    seen->expects_continue |= model_list_holds(field.value, "100-continue");
  }
}

/* The app is shown the fields that the model finds, and the head ends where the model's does. */
static survey survey_fields(const reading *read, onc_slice lines) {
  survey seen = {0};
  onc_slice shown = part(read, read->request.fields), name, value;
  for (model_field field;; note(&seen, field)) {
    REQUIRE(model_take_field(&lines, &field));
    REQUIRE(onc_next_field(&shown, &name, &value) == (field.name.len > 0));
    if (field.name.len == 0) break;
    REQUIRE(onc_slice_equals(name, field.name) && onc_slice_equals(value, field.value));
  }
  REQUIRE(lines.len == 0);
  return seen;
}

static void check_meaning(const reading *read, const survey *seen) {
  const onc_request *request = &read->request;
  REQUIRE(seen->hosts == 1 || (seen->hosts == 0 && !request->http11));
  REQUIRE(request->absolute || onc_slice_equals(part(read, request->authority), seen->host));
  REQUIRE(seen->lengths == request->has_length && seen->length == request->content_length);
  REQUIRE((seen->codings > 0) == request->chunked);
  if (request->chunked)
    REQUIRE(request->http11 && !request->has_length && ONC_SPELLS(seen->last_coding, "chunked"));
  else if (read->outcome == ONC_PARSE_END)
    REQUIRE(read->body.len == seen->length);
  REQUIRE(request->keep_alive ==
          (!seen->close && !request->is_connect && (request->http11 || seen->keep_alive)));
  REQUIRE(request->expects_continue == (seen->expects_continue && request->http11));
}

/* Returns whether the head keeps within the limits. */
static bool check_head(const reading *read, const onc_limits *limits) {
  onc_slice lines = read->head, line;
  REQUIRE(read->request.head_len == read->head.len && model_take_line(&lines, &line));
  check_request_line(read, line);
  check_target(read);
  check_authority(read);
  check_route(part(read, read->request.path));
  survey seen = survey_fields(read, lines);
  check_meaning(read, &seen);
  return read->request.target.len <= limits->target && read->head.len <= limits->head &&
         seen.count <= limits->fields && seen.length <= limits->body;
}

static bool is_ordinary_line(onc_slice line) {
  onc_slice method = onc_slice_split(&line, ' '), target = onc_slice_split(&line, ' ');
  return model_is_token(method) && !ONC_SPELLS(method, "connect") && take_byte(&target) == '/' &&
         !holds_any(target, "\t") && onc_slice_equals(line, ONC_LITERAL("HTTP/1.1"));
}

/* One that no server has a reason to refuse. */
static bool is_ordinary(onc_slice lines) {
  onc_slice line;
  if (!model_take_line(&lines, &line) || !is_ordinary_line(line)) return false;
  size_t hosts = 0, framings = 0;
  for (model_field field; model_take_field(&lines, &field);) {
    if (field.name.len == 0) return hosts == 1 && framings <= 1;
    bool host = ONC_SPELLS(field.name, "host"), length = ONC_SPELLS(field.name, "content-length"),
         coding = ONC_SPELLS(field.name, "transfer-encoding");
    uint64_t number;
    if (ONC_SPELLS(field.name, "content_length") || ONC_SPELLS(field.name, "transfer_encoding")) return false;
    if (host && (!model_is_token(field.value) || holds_any(field.value, "#%^`|"))) return false;
    if (length && (!model_number(field.value, 10, &number) || number > NO_LIMIT)) return false;
    if (coding && !ONC_SPELLS(field.value, "chunked")) return false;
    hosts += host;
    framings += length + coding;
  }
  return false;
}

static void check_unaccepted(const reading *read, onc_slice input) {
  while (take_prefix(&input, ONC_LITERAL("\r")) || take_prefix(&input, ONC_LITERAL("\n"))) continue;
  REQUIRE(!is_ordinary(input));
  REQUIRE(read->outcome == ONC_PARSE_REFUSED || !memmem(input.bytes, input.len, "\r\n\r\n", 4));
}

/* Returns whether another request can follow. */
static bool check_next(onc_parser *parser, const onc_limits *limits, onc_slice *input, size_t step) {
  onc_slice given = *input, for_whole = given, for_roomy = given;
  reading split = read_request(parser, limits, input, step);
  reading whole = read_request(&(onc_parser){0}, limits, &for_whole, AT_ONCE);
  reading roomy = read_request(&(onc_parser){0}, &unlimited, &for_roomy, AT_ONCE);
  require_same_reading(&split, &whole);
  REQUIRE(whole.outcome == ONC_PARSE_REFUSED || input->len == for_whole.len);
  REQUIRE((whole.head.len > 0) == (roomy.head.len > 0 && check_head(&roomy, limits)));
  if (roomy.head.len == 0) check_unaccepted(&roomy, given);
  if (whole.outcome == ONC_PARSE_END) require_same_reading(&whole, &roomy);
  onc_buffer_destroy(&split.body);
  onc_buffer_destroy(&whole.body);
  onc_buffer_destroy(&roomy.body);
  return whole.outcome == ONC_PARSE_END;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len) {
  onc_slice input = {(const char *)bytes, len};
  size_t step = 1 + take_digit(&input);
  onc_limits limits;
  limits.target = take_limit(&input);
  limits.head = take_limit(&input);
  limits.fields = take_limit(&input);
  limits.body = take_limit(&input);
  onc_parser parser = {0};
  while (check_next(&parser, &limits, &input, step)) continue;
  return 0;
}
