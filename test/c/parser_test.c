/* The request parser against RFC 9112, case by case. */
#include "support/check.h"
#include "support/transcript.h"

static const onc_limits roomy = {.target = 1000, .head = 4000, .fields = 100, .body = 1000};

#define WITHIN(limits, input, expected) \
  CHECK(transcribes_as(ONC_LITERAL(input), &(limits), ONC_LITERAL(expected)))
#define PARSES(input, expected) WITHIN(roomy, input, expected)
#define REFUSES(input, refusal) PARSES(input, "REFUSED " #refusal)

#define GET(target) "GET " target " HTTP/1.1\r\nHost: h\r\n\r\n"
#define HOST(value) "GET / HTTP/1.1\r\nHost: " value "\r\n\r\n"
#define POST(fields) "POST / HTTP/1.1\r\nHost: h\r\n" fields "\r\n"
#define CHUNKED POST("Transfer-Encoding: chunked\r\n")
#define POSTED "POST / @h 1.1 "

TEST(any_token_is_a_method) {
  PARSES(GET("/"), "GET / @h 1.1 {} END");
  PARSES("m-Search! / HTTP/1.0\r\n\r\n", "m-Search! / @ 1.0 close {} END");
  REFUSES(" / HTTP/1.1\r\n", BAD_METHOD);
  REFUSES("G(T / HTTP/1.1\r\n", BAD_METHOD);
  REFUSES("GET\t/ HTTP/1.1\r\n", BAD_METHOD);
  REFUSES("\0GET / HTTP/1.1\r\n", BAD_METHOD);
  REFUSES("\x16\x03\x01", TLS_HANDSHAKE);
}

TEST(a_target_splits_into_path_and_query) {
  PARSES(GET("/a%20b?c=d?e"), "GET /a%20b?c=d?e @h 1.1 {} END");
  PARSES(GET("/a?"), "GET /a @h 1.1 {} END");
  PARSES(GET("/a?b#c"), "GET /a?b @h 1.1 {} END");
  PARSES(GET("/a#b?c"), "GET /a @h 1.1 {} END");
  PARSES(GET("//a/../b"), "GET //a/../b @h 1.1 {} END");
  PARSES(GET("/\xc3\xa9?{|}"), "GET /\xc3\xa9?{|} @h 1.1 {} END");
}

TEST(malformed_targets_are_refused) {
  REFUSES(GET(""), BAD_TARGET);
  REFUSES(GET("a"), BAD_TARGET);
  REFUSES(GET("?a"), BAD_TARGET);
  REFUSES(GET("#a"), BAD_TARGET);
  REFUSES(GET("/\0"), BAD_TARGET);
  REFUSES(GET("/\x7f"), BAD_TARGET);
  REFUSES(GET("/a\tb"), BAD_TARGET);
  REFUSES(GET("/a b"), BAD_VERSION);
}

TEST(an_absolute_target_overrules_host) {
  PARSES(GET("http://a:81/p?q"), "GET /p?q @a:81 1.1 {} END");
  PARSES(GET("HTTPS://[::1]/p"), "GET /p @[::1] 1.1 {} END");
  PARSES(GET("http://a?q/r"), "GET ?q/r @a 1.1 {} END");
  REFUSES(GET("http://user@a/"), BAD_TARGET);
  REFUSES(GET("http:///p"), BAD_TARGET);
  REFUSES(GET("http:/p"), BAD_TARGET);
  REFUSES(GET("://a/"), BAD_TARGET);
  REFUSES("GET http://a/ HTTP/1.1\r\n\r\n", BAD_HOST);
  REFUSES("GET http://a/ HTTP/1.1\r\nHost: a b\r\n\r\n", BAD_HOST);
}

TEST(asterisk_and_authority_targets_belong_to_one_method_each) {
  PARSES("OPTIONS * HTTP/1.1\r\nHost: h\r\n\r\n", "OPTIONS * @h 1.1 {} END");
  REFUSES(GET("*"), BAD_TARGET);
  REFUSES(GET("a:443"), BAD_TARGET);
  REFUSES("CONNECT a HTTP/1.1\r\n", BAD_TARGET);
  REFUSES("CONNECT / HTTP/1.1\r\n", BAD_TARGET);
}

TEST(no_request_follows_a_connect) {
  PARSES("CONNECT a:443 HTTP/1.1\r\nHost: h\r\n\r\n", "CONNECT a:443 @a:443 1.1 close {} END");
}

TEST(only_http_1_is_spoken) {
  PARSES("GET / HTTP/1.9\r\nHost: h\r\n\r\n", "GET / @h 1.1 {} END");
  REFUSES("GET / HTTP/2.0\r\n", UNKNOWN_VERSION);
  REFUSES("GET / HTTP/0.9\r\n", UNKNOWN_VERSION);
  REFUSES("GET /\r\n", BAD_VERSION);
  REFUSES("GET / http/1.1\r\n", BAD_VERSION);
  REFUSES("GET / HTTP/1.10\r\n", BAD_VERSION);
  REFUSES("GET / HTTP/1.1 \r\n", BAD_VERSION);
  REFUSES("GET /  HTTP/1.1\r\n", BAD_VERSION);
}

TEST(an_http_2_preface_is_told_that_the_version_is_the_trouble) {
  REFUSES("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", UNKNOWN_VERSION);
}

TEST(lines_end_with_crlf_alone) {
  REFUSES("GET / HTTP/1.1\n", BAD_VERSION);
  REFUSES(POST("X: a\n"), BAD_LINE_END);
  REFUSES(POST("X: a\rb\r\n"), BAD_LINE_END);
  REFUSES(POST("\n"), BAD_LINE_END);
  REFUSES(POST("\r"), BAD_LINE_END);
}

TEST(empty_lines_before_a_request_are_passed_over) {
  PARSES("\r\n\r\n" GET("/a") "\r\n" GET("/b"), "GET /a @h 1.1 {} END GET /b @h 1.1 {} END");
}

TEST(field_values_are_trimmed_and_otherwise_kept) {
  PARSES(POST("X: \t a \t b\t \r\nX:c:d\r\nX_e:\r\nX-f: \xff\r\n"),
         POSTED "[X=a \t b] [X=c:d] [X_e=] [X-f=\xff] {} END");
}

TEST(malformed_fields_are_refused) {
  REFUSES(POST("X : a\r\n"), BAD_FIELD_NAME);
  REFUSES(POST(": a\r\n"), BAD_FIELD_NAME);
  REFUSES(POST("X\r\n"), BAD_FIELD_NAME);
  REFUSES(POST("X\xff: a\r\n"), BAD_FIELD_NAME);
  REFUSES(POST("X: a\r\n folded\r\n"), BAD_FIELD_NAME);
  REFUSES("GET / HTTP/1.1\r\n Host: h\r\n\r\n", BAD_FIELD_NAME);
  REFUSES(POST("X: a\0b\r\n"), BAD_FIELD_VALUE);
  REFUSES(POST("X: a\x7f\r\n"), BAD_FIELD_VALUE);
  REFUSES(POST("Transfer-Encoding: \vchunked\r\n"), BAD_FIELD_VALUE);
}

TEST(host_splits_into_name_and_port) {
  PARSES(HOST("my_app.example:8080"), "GET / @my_app.example:8080 1.1 {} END");
  PARSES(HOST("[::FFFF:127.0.0.1]:80"), "GET / @[::FFFF:127.0.0.1]:80 1.1 {} END");
  PARSES(HOST("%2Ftmp%2fapp.sock"), "GET / @%2Ftmp%2fapp.sock 1.1 {} END");
  PARSES(HOST("a:"), "GET / @a 1.1 {} END");
  PARSES(HOST(""), "GET / @ 1.1 {} END");
}

TEST(host_comes_once_and_is_sound) {
  REFUSES("GET / HTTP/1.1\r\n\r\n", BAD_HOST);
  REFUSES(POST("host: h\r\n"), BAD_HOST);
  REFUSES(HOST("a b"), BAD_HOST);
  REFUSES(HOST("a/b"), BAD_HOST);
  REFUSES(HOST("u@a"), BAD_HOST);
  REFUSES(HOST("a:b"), BAD_HOST);
  REFUSES(HOST("a:1:2"), BAD_HOST);
  REFUSES(HOST(":80"), BAD_HOST);
  REFUSES(HOST("a%"), BAD_HOST);
  REFUSES(HOST("a%4"), BAD_HOST);
  REFUSES(HOST("a%zz"), BAD_HOST);
  REFUSES(HOST("[]"), BAD_HOST);
  REFUSES(HOST("[::1"), BAD_HOST);
  REFUSES(HOST("[::1]a"), BAD_HOST);
  REFUSES(HOST("[example.com]"), BAD_HOST);
  REFUSES(HOST("[:]"), BAD_HOST);
  REFUSES(HOST("[1.2.3.4]"), BAD_HOST);
  REFUSES(HOST("[1::2::3]"), BAD_HOST);
  REFUSES(HOST("[fe80::1%25eth0]"), BAD_HOST);
}

TEST(version_and_connection_decide_persistence) {
  PARSES(POST("Connection: TE, Close\r\n"), POSTED "close {} END");
  PARSES(POST("Connection: close\r\nConnection: keep-alive\r\n"), POSTED "close {} END");
  PARSES(POST("Connection: closed\r\n"), POSTED "{} END");
  PARSES("GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n", "GET / @ 1.0 {} END");
}

TEST(only_http_1_1_expects_continue) {
  PARSES(POST("Expect: 100-Continue\r\n"), POSTED "continue {} END");
  PARSES(POST("Expect: wonders\r\n"), POSTED "{} END");
  PARSES("GET / HTTP/1.0\r\nExpect: 100-continue\r\n\r\n", "GET / @ 1.0 close {} END");
}

TEST(content_length_ends_the_body) {
  PARSES(POST("Content-Length: 003\r\n") "a\0c" GET("/"), POSTED "{a\0c} END GET / @h 1.1 {} END");
  PARSES(POST("content-length: 0\r\n"), POSTED "{} END");
  PARSES(POST("Content-Length: 3\r\n") "ab", POSTED "{ab");
}

TEST(content_length_is_one_plain_number) {
  REFUSES(POST("Content-Length:\r\n"), BAD_LENGTH);
  REFUSES(POST("Content-Length: +1\r\n"), BAD_LENGTH);
  REFUSES(POST("Content-Length: -1\r\n"), BAD_LENGTH);
  REFUSES(POST("Content-Length: 0x1\r\n"), BAD_LENGTH);
  REFUSES(POST("Content-Length: 1 1\r\n"), BAD_LENGTH);
  REFUSES(POST("Content-Length: 1, 1\r\n"), BAD_LENGTH);
  REFUSES(POST("Content-Length: 1\r\nContent-Length: 1\r\n"), BAD_LENGTH);
  REFUSES(POST("Content-Length: 18446744073709551617\r\n"), LARGE_BODY);
}

TEST(ambiguous_framing_is_refused) {
  REFUSES(POST("Content_Length: 3\r\n"), BAD_FRAMING);
  REFUSES(POST("Transfer_Encoding: chunked\r\n"), BAD_FRAMING);
  REFUSES(POST("Content-Length: 0\r\nTransfer-Encoding: chunked\r\n"), BAD_FRAMING);
  REFUSES(POST("Transfer-Encoding: chunked\r\nContent-Length: 5\r\n"), BAD_FRAMING);
  REFUSES(POST("Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n"), BAD_FRAMING);
  REFUSES(POST("Transfer-Encoding: chunked, gzip\r\n"), BAD_FRAMING);
  REFUSES(POST("Transfer-Encoding: chunked;a=b\r\n"), BAD_FRAMING);
  REFUSES(POST("Transfer-Encoding: identity\r\n"), BAD_FRAMING);
  REFUSES(POST("Transfer-Encoding:\r\n"), BAD_FRAMING);
  REFUSES("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n", BAD_FRAMING);
  REFUSES(POST("Transfer-Encoding: gzip, chunked\r\n"), UNKNOWN_CODING);
}

TEST(chunks_are_decoded) {
  PARSES(CHUNKED "0\r\n\r\n" GET("/"), POSTED "{} END GET / @h 1.1 {} END");
  PARSES(CHUNKED "1\r\na\r\nA\r\n0\r\n\r\n56789\r\n000\r\n\r\n", POSTED "{a0\r\n\r\n56789} END");
  PARSES(CHUNKED "000000000000000000001\r\na\r\n0\r\n\r\n", POSTED "{a} END");
  PARSES(POST("transfer-encoding:\tCHUNKED \r\n") "0\r\n\r\n", POSTED "{} END");
}

TEST(extensions_and_trailers_are_dropped) {
  PARSES(CHUNKED "1 ;a=\"b;c\"\r\nd\r\n0;e\r\nX: f\r\nContent-Length: 9\r\n\r\n", POSTED "{d} END");
}

#define EXTENDED(extensions) CHUNKED "1" extensions "\r\na\r\n0\r\n\r\n"

TEST(extensions_follow_their_grammar) {
  PARSES(EXTENDED("\t; a = b ;c ;d=\"\\\"\\\\ \xff\" ;e=\"\""), POSTED "{a} END");
  PARSES(EXTENDED(";"), POSTED "{ REFUSED BAD_CHUNK");
  PARSES(EXTENDED(";=b"), POSTED "{ REFUSED BAD_CHUNK");
  PARSES(EXTENDED(";a="), POSTED "{ REFUSED BAD_CHUNK");
  PARSES(EXTENDED(";a "), POSTED "{ REFUSED BAD_CHUNK");
  PARSES(EXTENDED(";a b"), POSTED "{ REFUSED BAD_CHUNK");
  PARSES(EXTENDED(";a=b=c"), POSTED "{ REFUSED BAD_CHUNK");
  PARSES(EXTENDED(";a=\"b\"c"), POSTED "{ REFUSED BAD_CHUNK");
}

TEST(no_quote_in_an_extension_stays_open_at_the_end_of_its_line) {
  PARSES(EXTENDED(";a=\"b"), POSTED "{ REFUSED BAD_CHUNK");
  PARSES(EXTENDED(";a=\"b\\\""), POSTED "{ REFUSED BAD_CHUNK");
  PARSES(EXTENDED(";a=\"b\\"), POSTED "{ REFUSED BAD_CHUNK");
  PARSES(EXTENDED(";a=b\"c;d=\""), POSTED "{ REFUSED BAD_CHUNK");
}

TEST(malformed_chunk_sizes_are_refused) {
  PARSES(CHUNKED "\r\n", POSTED "{ REFUSED BAD_CHUNK");
  PARSES(CHUNKED " 1\r\n", POSTED "{ REFUSED BAD_CHUNK");
  PARSES(CHUNKED "-1\r\n", POSTED "{ REFUSED BAD_CHUNK");
  PARSES(CHUNKED "0x1\r\n", POSTED "{ REFUSED BAD_CHUNK");
  PARSES(CHUNKED "1 1\r\n", POSTED "{ REFUSED BAD_CHUNK");
  PARSES(CHUNKED "1 \r\n", POSTED "{ REFUSED BAD_CHUNK");
  PARSES(CHUNKED "1\n", POSTED "{ REFUSED BAD_CHUNK");
  PARSES(CHUNKED "1\ra", POSTED "{ REFUSED BAD_CHUNK");
  PARSES(CHUNKED "1;a\nb\r\n", POSTED "{ REFUSED BAD_CHUNK");
  PARSES(CHUNKED "10000000000000001\r\n", POSTED "{ REFUSED LARGE_BODY");
}

TEST(malformed_chunk_ends_are_refused) {
  PARSES(CHUNKED "1\r\nab\r\n", POSTED "{a REFUSED BAD_CHUNK");
  PARSES(CHUNKED "1\r\na\n", POSTED "{a REFUSED BAD_CHUNK");
  PARSES(CHUNKED "1\r\na\r0", POSTED "{a REFUSED BAD_CHUNK");
  PARSES(CHUNKED "0\r\n\n", POSTED "{ REFUSED BAD_CHUNK");
  PARSES(CHUNKED "0\r\n\rG", POSTED "{ REFUSED BAD_CHUNK");
  PARSES(CHUNKED "0\r\nX: a\n\r\n", POSTED "{ REFUSED BAD_CHUNK");
  PARSES(CHUNKED "0\r\n" GET("/smuggled"), POSTED "{ REFUSED BAD_CHUNK");
}

TEST(the_target_limit_is_exact_and_needs_no_line_end) {
  onc_limits limits = roomy;
  limits.target = 4;
  WITHIN(limits, GET("/a?b"), "GET /a?b @h 1.1 {} END");
  WITHIN(limits, "GET /a?bc", "REFUSED LONG_TARGET");
}

TEST(the_head_limit_is_exact_and_counts_each_head_alone) {
  onc_limits limits = roomy;
  limits.head = sizeof GET("/") - 1;
  WITHIN(limits, GET("/") GET("/"), "GET / @h 1.1 {} END GET / @h 1.1 {} END");
  WITHIN(limits, GET("/a"), "REFUSED LARGE_HEAD");
  WITHIN(limits, "AN-ENDLESS-METHOD-WITH-NO-SPACE", "REFUSED LARGE_HEAD");
  WITHIN(limits, "GET /a-target-that-fills-the-head", "REFUSED LONG_TARGET");
}

TEST(the_field_limit_is_exact) {
  onc_limits limits = roomy;
  limits.fields = 2;
  WITHIN(limits, POST("X: 1\r\n"), POSTED "[X=1] {} END");
  WITHIN(limits, POST("X: 1\r\nX: 2\r\n"), "REFUSED MANY_FIELDS");
}

TEST(the_body_limit_is_exact_and_applies_before_the_excess_comes) {
  onc_limits limits = roomy;
  limits.body = 3;
  WITHIN(limits, POST("Content-Length: 3\r\n") "abc", POSTED "{abc} END");
  WITHIN(limits, POST("Content-Length: 4\r\n"), "REFUSED LARGE_BODY");
  WITHIN(limits, CHUNKED "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n", POSTED "{abc} END");
  WITHIN(limits, CHUNKED "2\r\nab\r\n2\r\n", POSTED "{ab REFUSED LARGE_BODY");
  WITHIN(limits, CHUNKED "2\r\nab\r\nffffffffffffffff\r\n", POSTED "{ab REFUSED LARGE_BODY");
}

#define TWENTY "01234567890123456789"

TEST(the_head_limit_bounds_extensions_and_trailers) {
  onc_limits limits = roomy;
  limits.head = sizeof CHUNKED - 1;
  WITHIN(limits, CHUNKED "1;" TWENTY TWENTY TWENTY, POSTED "{ REFUSED LONG_EXTENSIONS");
  WITHIN(limits, CHUNKED "0\r\nX: " TWENTY TWENTY TWENTY, POSTED "{ REFUSED LARGE_HEAD");
}

#define FOUR_TIMES(text) text text text text

TEST(extensions_add_up_unless_their_chunks_are_as_large) {
  onc_limits limits = roomy;
  limits.head = sizeof CHUNKED - 1;
  WITHIN(limits, CHUNKED FOUR_TIMES("1;" TWENTY TWENTY "\r\na\r\n"), POSTED "{a REFUSED LONG_EXTENSIONS");
  WITHIN(limits, CHUNKED FOUR_TIMES("14;" TWENTY TWENTY "\r\n" TWENTY "\r\n") "0\r\n\r\n",
         POSTED "{" FOUR_TIMES(TWENTY) "} END");
  WITHIN(limits, CHUNKED FOUR_TIMES(FOUR_TIMES("0000000000000001\r\na\r\n")) "0\r\n\r\n",
         POSTED "{aaaaaaaaaaaaaaaa} END");
}

TEST(a_refusal_is_final) {
  onc_parser parser = {0};
  onc_slice bad = ONC_LITERAL("?"), good = ONC_LITERAL(GET("/")), data;
  CHECK_EQ(onc_parse(&parser, &roomy, &bad, &data), ONC_PARSE_REFUSED);
  CHECK_EQ(onc_parse(&parser, &roomy, &good, &data), ONC_PARSE_REFUSED);
  CHECK_EQ(onc_refusal_status(parser.refusal), 400);
  CHECK_BYTES(onc_slice_of(onc_refusal_cause(parser.refusal)), "the request does not start with a method");
}
