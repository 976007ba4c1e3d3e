/* A response through the HTTP/1 encoder: what goes on the wire, and whether the connection outlives it. */
#include "http/date.h"
#include "http/status.h"
#include "http1/encoder.h"
#include "support/check.h"

#define DATE "date: Thu, 01 Jan 1970 00:00:00 GMT\r\n"
#define OK "HTTP/1.1 200 OK\r\n"
#define CLOSE "connection: close\r\n"
#define FIVE "content-length: 5\r\n"
#define CHUNKS "transfer-encoding: chunked\r\n"

static const onc_request get = {.http11 = true, .keep_alive = true}, get_and_close = {.http11 = true},
                         head = {.http11 = true, .keep_alive = true, .is_head = true},
                         old_get = {.keep_alive = true};

/* A response whose body is "hel", "" and "lo". It answers `get` with 200 unless it says otherwise. */
typedef struct {
  const onc_request *request;
  int status;
  const char *name, *value;
  bool streamed, hijacked, draining;
} answer;

typedef struct {
  onc_response response;
  onc_h1_encoder encoder;
} outcome;

static void write_piece(outcome *written, onc_buffer *out, onc_slice piece) {
  uint64_t room = onc_response_add_to_body(&written->response, piece.len);
  onc_h1_begin_data(&written->encoder, out, room);
  onc_buffer_append(out, onc_slice_take(&piece, room));
  onc_h1_end_data(&written->encoder, out, room);
}

static outcome write_answer(answer given, onc_buffer *out) {
  const onc_request *request = given.request ? given.request : &get;
  outcome written;
  onc_response *response = &written.response;
  onc_response_begin(response, given.status ? given.status : 200);
  onc_h1_begin_head(out, response->status);
  if (given.name) onc_response_add_field(response, out, onc_slice_of(given.name), onc_slice_of(given.value));
  onc_response_end_head(response, request, given.streamed ? ONC_LENGTH_UNKNOWN : 5, given.hijacked);
  written.encoder = onc_h1_end_head(out, response, request, !given.draining, 0);
  write_piece(&written, out, ONC_LITERAL("hel"));
  write_piece(&written, out, ONC_LITERAL(""));
  write_piece(&written, out, ONC_LITERAL("lo"));
  onc_h1_end(&written.encoder, out, response);
  return written;
}

static bool writes(answer given, const char *expected, bool keep_alive) {
  onc_buffer out = {0};
  outcome written = write_answer(given, &out);
  bool held =
      CHECK_BYTES(onc_buffer_slice(&out), expected) && CHECK_EQ(written.encoder.keep_alive, keep_alive);
  onc_buffer_destroy(&out);
  return held;
}

#define KEEPS(expected, ...) CHECK(writes((answer){__VA_ARGS__}, expected, true))
#define CLOSES(expected, ...) CHECK(writes((answer){__VA_ARGS__}, expected, false))
#define FIELD(field_name, field_value) .name = field_name, .value = field_value

TEST(a_known_length_frames_the_body) {
  KEEPS(OK FIVE DATE "\r\nhello", .request = &get);
  KEEPS(OK FIVE DATE "\r\nhello", .streamed = true, FIELD("Content-Length", "5"));
  KEEPS(OK FIVE DATE "\r\nhello", FIELD("content-length", "five"));
  KEEPS(OK FIVE DATE "connection: keep-alive\r\n\r\nhello", .request = &old_get);
}

TEST(an_unknown_length_is_chunked_or_ends_with_the_connection) {
  KEEPS(OK CHUNKS DATE "\r\n3\r\nhel\r\n2\r\nlo\r\n0\r\n\r\n", .streamed = true);
  CLOSES(OK DATE CLOSE "\r\nhello", .streamed = true, .request = &old_get);
}

TEST(a_body_that_differs_from_its_length_ends_the_connection) {
  CLOSES(OK "content-length: 2\r\n" DATE CLOSE "\r\nhe", FIELD("content-length", "2"));
  CLOSES(OK "content-length: 9\r\n" DATE CLOSE "\r\nhello", FIELD("content-length", "9"));
  CLOSES(OK "content-length: 3\r\n" DATE "\r\nhel", .streamed = true, FIELD("content-length", "3"));
  CLOSES(OK "content-length: 9\r\n" DATE "\r\nhello", .streamed = true, FIELD("content-length", "9"));
}

TEST(a_coding_from_the_app_is_left_to_the_app) {
  KEEPS(OK CHUNKS DATE "\r\nhello", FIELD("transfer-encoding", "chunked"));
  CLOSES(OK CHUNKS DATE CLOSE "\r\nhello", .request = &old_get, FIELD("transfer-encoding", "chunked"));
  CLOSES(OK "transfer-encoding: gzip\r\n" DATE CLOSE "\r\nhello", FIELD("transfer-encoding", "gzip"));
}

TEST(only_a_final_chunked_coding_delimits_the_body) {
  KEEPS(OK "transfer-encoding: gzip\r\n" CHUNKS DATE "\r\nhello",
        FIELD("transfer-encoding", "gzip\nchunked"));
  CLOSES(OK "transfer-encoding: chunked, gzip\r\n" DATE CLOSE "\r\nhello",
         FIELD("transfer-encoding", "chunked, gzip"));
}

TEST(head_and_304_keep_the_length_that_the_app_gave_or_that_the_body_has) {
  KEEPS(OK FIVE DATE "\r\n", .request = &head);
  KEEPS(OK DATE "\r\n", .request = &head, .streamed = true);
  KEEPS(OK "content-length: 9\r\n" DATE "\r\n", .request = &head, FIELD("content-length", "9"));
  KEEPS("HTTP/1.1 304 Not Modified\r\n" DATE "\r\n", .status = 304);
  KEEPS("HTTP/1.1 304 Not Modified\r\n" FIVE DATE "\r\n", .status = 304, FIELD("content-length", "5"));
}

TEST(no_content_and_1xx_have_no_framing_at_all) {
  KEEPS("HTTP/1.1 204 No Content\r\n" DATE "\r\n", .status = 204, FIELD("content-length", "5"));
  KEEPS("HTTP/1.1 204 No Content\r\n" DATE "\r\n", .status = 204, FIELD("transfer-encoding", "chunked"));
  CLOSES("HTTP/1.1 102 Processing\r\n" DATE CLOSE "\r\n", .status = 102);
}

TEST(what_follows_an_accepted_connect_is_not_framed) {
  static const onc_request connect = {.http11 = true, .is_connect = true};
  CLOSES(OK DATE CLOSE "\r\nhello", .request = &connect, .streamed = true);
  CLOSES(OK DATE CLOSE "\r\nhello", .request = &connect, FIELD("content-length", "5"));
  CLOSES("HTTP/1.1 404 Not Found\r\n" FIVE DATE CLOSE "\r\nhello", .request = &connect, .status = 404);
}

TEST(client_app_and_server_can_each_end_the_connection) {
  CLOSES(OK FIVE DATE CLOSE "\r\nhello", .request = &get_and_close);
  CLOSES(OK FIVE DATE CLOSE "\r\nhello", FIELD("Connection", "Close"));
  CLOSES(OK FIVE DATE CLOSE "\r\nhello", .draining = true, FIELD("connection", "keep-alive"));
}

TEST(a_hijacked_body_is_not_framed) {
  CLOSES(OK DATE CLOSE "\r\nhello", .hijacked = true);
  CLOSES("HTTP/1.1 101 Switching Protocols\r\n" DATE "connection: upgrade\r\n\r\nhello", .status = 101,
         .hijacked = true);
  CLOSES("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\n" DATE "\r\nhello", .status = 101,
         .hijacked = true, FIELD("Connection", "Upgrade"));
}

TEST(each_line_of_a_value_is_a_field) {
  KEEPS(OK "x: a\r\nx: b\r\n" FIVE DATE "\r\nhello", FIELD("x", "a\nb\n"));
  KEEPS(OK "x: \r\n" FIVE DATE "\r\nhello", FIELD("x", ""));
  KEEPS(OK "x: \xc3\xa9\tb\r\n" FIVE DATE "\r\nhello", FIELD("x", " \xc3\xa9\tb "));
}

TEST(no_name_or_value_can_add_a_field_of_another_name) {
  KEEPS(OK "x: set-cookie: b\r\n" FIVE DATE "\r\nhello", FIELD("x", "a\r\nset-cookie: b"));
  KEEPS(OK FIVE DATE "\r\nhello", FIELD("x", "a\rset-cookie: b"));
  KEEPS(OK FIVE DATE "\r\nhello", FIELD("x: a\r\nset-cookie", "b"));
  KEEPS(OK FIVE DATE "\r\nhello", FIELD("", "a"));
}

TEST(a_date_from_the_app_is_the_only_one) {
  KEEPS(OK "Date: now\r\n" FIVE "\r\nhello", FIELD("Date", "now"));
}

TEST(event_streams_and_downloads_are_recognised) {
  onc_buffer out = {0};
  CHECK(write_answer((answer){FIELD("Content-Type", "Text/Event-Stream; charset=utf-8")}, &out)
            .response.event_stream);
  CHECK(!write_answer((answer){FIELD("content-type", "text/e")}, &out).response.event_stream);
  CHECK(write_answer((answer){FIELD("Content-Disposition", "attachment")}, &out).response.download);
  CHECK(!write_answer((answer){FIELD("content-type", "text/csv")}, &out).response.download);
  onc_buffer_destroy(&out);
}

TEST(the_servers_own_response_to_head_has_the_length_without_the_text) {
  onc_buffer out = {0};
  onc_response response;
  onc_response_own_head(&response, &out, &head, 503, "text/plain", 5);
  onc_h1_end_head(&out, &response, &head, true, 0);
  CHECK_BYTES(onc_buffer_slice(&out),
              "content-type: text/plain\r\nretry-after: 1\r\n" FIVE DATE CLOSE "\r\n");
  CHECK(!response.has_body);
  onc_buffer_destroy(&out);
}

TEST(an_unknown_status_has_an_empty_reason) {
  KEEPS("HTTP/1.1 299 \r\n" FIVE DATE "\r\nhello", .status = 299);
  CHECK_BYTES(onc_status_reason(-1), "");
  CHECK_BYTES(onc_status_reason(511), "Network Authentication Required");
  CHECK_BYTES(onc_status_reason(512), "");
}

TEST(dates_are_imf_fixdate) {
  CHECK_BYTES(onc_http_date(784111777), "Sun, 06 Nov 1994 08:49:37 GMT");
  CHECK_BYTES(onc_http_date(784111778), "Sun, 06 Nov 1994 08:49:38 GMT");
  CHECK_BYTES(onc_http_date(4107542399), "Sun, 28 Feb 2100 23:59:59 GMT");
}
