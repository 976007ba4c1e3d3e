/* The rules of HTTP that compression, the cache and trusted proxies rest on. */
#include "http/codings.h"
#include "http/conditions.h"
#include "http/forwarding.h"
#include "support/check.h"

#define ALL (1U << ONC_CODING_zstd | 1U << ONC_CODING_br | 1U << ONC_CODING_gzip)
#define DATE "Sun, 06 Nov 1994 08:49:37 GMT"

TEST(the_best_coding_is_chosen) {
  static const char *const cases[][2] = {
      {"Accept-Encoding: gzip, deflate, br, zstd\r\n", "zstd"},
      {"Accept-Encoding: gzip\r\naccept-encoding: BR\r\n", "br"},
      {"Accept-Encoding: zstd;q=0.5, gzip;Q=0.501\r\n", "gzip"},
      {"Accept-Encoding: *, zstd;q=0\r\n", "br"},
      {"Accept-Encoding: gzip, gzip;q=0.\r\n", "identity"},
      {"Accept-Encoding: gzip;q=1.001, br;q=, zstd;q=0.0001\r\n", "identity"},
      {"Accept-Encoding: identity;q=0.5, gzip;q=0.5\r\n", "gzip"},
      {"Accept-Encoding: deflate, ;, *;q=0\r\n", "identity"},
      {"Accept-Encoding: gzip\r\nRange: bytes=0-\r\n", "identity"},
  };
  for (size_t i = 0; i < ONC_COUNT(cases); i++) {
    check_about(onc_slice_of(cases[i][0]));
    CHECK_BYTES(onc_slice_of(onc_coding_name(onc_codings_of(onc_slice_of(cases[i][0]), ALL).chosen)),
                cases[i][1]);
  }
}

TEST(conditions_and_ranges_select) {
  static const struct {
    const char *fields;
    onc_selection part;
  } cases[] = {
      {"If-None-Match: \"x\", W/\"a,b\"\r\n", {304, 0, 0}},
      {"If-None-Match: *\r\n", {304, 0, 0}},
      {"If-None-Match: \"x\"\r\nIf-Modified-Since: " DATE "\r\n", {200, 0, 100}},
      {"If-Modified-Since: Thu, 01 Dec 1994 00:00:00 GMT\r\n", {304, 0, 0}},
      {"If-Modified-Since: Mon, 31 Oct 1994 23:59:59 GMT\r\n", {200, 0, 100}},
      {"If-Modified-Since: tomorrow\r\n", {200, 0, 100}},
      {"Range: bytes=10-19\r\n", {206, 10, 10}},
      {"Range: bytes=90-99999999999999999999999\r\n", {206, 90, 10}},
      {"Range: bytes=-200\r\n", {206, 0, 100}},
      {"Range: bytes=-0\r\n", {416, 0, 0}},
      {"Range: bytes=100-\r\n", {416, 0, 0}},
      {"Range: bytes=5-4\r\n", {200, 0, 100}},
      {"Range: bytes=-\r\n", {200, 0, 100}},
      {"Range: bytes=5\r\n", {200, 0, 100}},
      {"Range: bytes=0-1,5-6\r\n", {200, 0, 100}},
      {"Range: bytes=1-\r\nIf-Range: \"a,b\"\r\n", {206, 1, 99}},
      {"Range: bytes=1-\r\nIf-Range: W/\"a,b\"\r\n", {200, 0, 100}},
  };
  for (size_t i = 0; i < ONC_COUNT(cases); i++) {
    check_about(onc_slice_of(cases[i].fields));
    onc_request request = {.fields.len = (uint32_t)strlen(cases[i].fields)};
    onc_selection part = onc_select(&request, cases[i].fields,
                                    (onc_representation){ONC_LITERAL("\"a,b\""), ONC_LITERAL(DATE), 100});
    CHECK_EQ(part.status, cases[i].part.status);
    CHECK_EQ(part.offset, cases[i].part.offset);
    CHECK_EQ(part.len, cases[i].part.len);
  }
}

TEST(the_client_is_the_last_that_is_no_proxy) {
  static const onc_proxies proxies = {true, 1, {{{[10] = 0xFF, 0xFF, 172, 16}, 96 + 12}}};
  static const char *const cases[][2] = {
      {"X-Forwarded-For: 1.1.1.1, 2.2.2.2, 172.31.0.1\r\n", "2.2.2.2"},
      {"X-Forwarded-For: 1.1.1.1\r\nX-Forwarded-For: 172.32.0.1\r\n", "172.32.0.1"},
      {"X-Forwarded-For: 172.16.0.1, 172.16.0.2\r\n", "172.16.0.1"},
      {"X-Forwarded-For: [2001:db8::1]:443\r\n", "2001:db8::1"},
      {"X-Forwarded-For: ::ffff:1.2.3.4\r\n", "::ffff:1.2.3.4"},
      {"X-Forwarded-For: 1.1.1.1, unknown\r\n", ""},
      {"X_Forwarded_For: 1.1.1.1\r\n", ""},
  };
  for (size_t i = 0; i < ONC_COUNT(cases); i++)
    CHECK_BYTES(onc_forwarded_client(&proxies, onc_slice_of(cases[i][0])), cases[i][1]);
}

TEST(a_start_is_read_in_any_unit) {
  static const char *const same[] = {"X-Request-Start: t=1700000000.25\r\n",
                                     "X-Request-Start: 1700000000250\r\n",
                                     "X-Request-Start: 1\r\nX-Request-Start: t=1700000000250000\r\n"};
  for (size_t i = 0; i < ONC_COUNT(same); i++)
    CHECK_EQ(onc_forwarded_start(onc_slice_of(same[i])), 1700000000250 * ONC_MILLISECOND);
  CHECK_EQ(onc_forwarded_start(ONC_LITERAL("X-Request-Start: 9999999999999\r\n")), ONC_NEVER);
  CHECK_EQ(onc_forwarded_start(ONC_LITERAL("X-Request-Start: 1700000000,5\r\n")), ONC_NEVER);
}
