#include <stdlib.h>

#include "connection/proxy_header.h"
#include "support/check.h"

#define V2 "\r\n\r\n\0\r\nQUIT\n"
#define PORTS "\x0f\xa0\x01\xbb"
#define IPV4_BLOCK "\xcb\x00\x71\x07\xc0\x00\x02\x01" PORTS
#define ANY6 "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
#define TEN "0123456789"
#define CASE(bytes, address) \
  { bytes "GET /", sizeof(bytes) - 1, address }

/* A header and the start of a request. The address is NULL if the header is malformed. */
static const struct {
  const char *bytes;
  size_t len;
  const char *address;
} cases[] = {
    CASE("PROXY TCP4 203.0.113.7 192.0.2.1 4000 443\r\n", "203.0.113.7"),
    CASE("PROXY TCP6 2001:DB8:0::7 ::1 4000 443\r\n", "2001:db8::7"),
    CASE("PROXY TCP6 ::ffff:203.0.113.7 ::1 4000 443\r\n", "203.0.113.7"),
    CASE("PROXY UNKNOWN\r\n", "own"),
    CASE("PROXY UNKNOWN ::1 ::1 1 2\r\n", "own"),
    CASE(V2 "\x21\x11\x00\x0c" IPV4_BLOCK, "203.0.113.7"),
    CASE(V2 "\x21\x11\x00\x10" IPV4_BLOCK "\x04\x00\x01\x00", "203.0.113.7"),
    CASE(V2 "\x21\x21\x00\x24\x20\x01\x0d\xb8\0\0\0\0\0\0\0\0\0\0\0\x07" ANY6 PORTS, "2001:db8::7"),
    CASE(V2 "\x20\x11\x00\x0c" IPV4_BLOCK, "own"),
    CASE(V2 "\x21\x00\x00\x00", "own"),
    CASE("PROXY \r\n", NULL),
    CASE("PROXY TCP4 203.0.113.7 192.0.2.1 4000 443\n", NULL),
    CASE("PROXY TCP4 ::1 ::1 4000 443\r\n", NULL),
    CASE("PROXY TCP4 203.0.113.7\0 192.0.2.1 4000 443\r\n", NULL),
    CASE("PROXY UDP4 203.0.113.7 192.0.2.1 4000 443\r\n", NULL),
    CASE("PROXY TCP4 203.0.113.7 192.0.2.1 0 65535\r\n", "203.0.113.7"),
    CASE("PROXY TCP4 203.0.113.7 192.0.2.1\r\n", NULL),
    CASE("PROXY TCP4 203.0.113.7 192.0.2.1 4000 65536\r\n", NULL),
    CASE("PROXY TCP4 203.0.113.7 192.0.2.1 04000 443\r\n", NULL),
    CASE("PROXY TCP4 203.0.113.7 192.0.2.1 4000 443 GET /\r\n", NULL),
    CASE(V2 "\x20\xff\x00\x00", "own"),
    CASE(V2 "\x21\x41\x00\x00", NULL),
    CASE(V2 "\x21\x13\x00\x00", NULL),
    CASE("PROXY UNKNOWN " TEN TEN TEN TEN TEN TEN TEN TEN TEN "012", NULL),
    CASE(V2 "\x11\x11\x00\x00", NULL),
    CASE(V2 "\x21\x21\x00\x0c" IPV4_BLOCK, NULL),
};

/* Parses an exact copy, so that a read past its end is caught. Gives how much was consumed. */
static onc_proxy_result parse(const char *bytes, size_t len, char *address, size_t *used) {
  char *copy = memcpy(malloc(len), bytes, len);
  onc_slice input = {copy, len};
  onc_proxy_result result = onc_proxy_header_parse(&input, address);
  *used = len - input.len;
  free(copy);
  return result;
}

TEST(gives_one_verdict_wherever_the_input_ends) {
  for (size_t i = 0; i < ONC_COUNT(cases); i++) {
    for (size_t len = 1, used; len <= cases[i].len + 5; len++) {
      char address[INET6_ADDRSTRLEN] = "own";
      check_about((onc_slice){cases[i].bytes, len});
      onc_proxy_result result = parse(cases[i].bytes, len, address, &used);
      bool done = cases[i].address && len >= cases[i].len;
      onc_proxy_result verdict = cases[i].address ? ONC_PROXY_DONE : ONC_PROXY_MALFORMED;
      CHECK_EQ(result, len < cases[i].len ? ONC_PROXY_MORE : verdict);
      CHECK_BYTES(onc_slice_of(address), done ? cases[i].address : "own");
      if (result != ONC_PROXY_MALFORMED) CHECK_EQ(used, done ? cases[i].len : 0);
    }
  }
}

TEST(leaves_other_first_bytes_alone) {
  static const char *const starts[] = {"GET /", "POST /", "PROPFIND /", "PROXYING", "\r\nGET /", "\x16\x03"};
  for (size_t i = 0, used; i < ONC_COUNT(starts); i++) {
    char address[INET6_ADDRSTRLEN] = "own";
    CHECK_EQ(parse(starts[i], strlen(starts[i]), address, &used), ONC_PROXY_DONE);
    CHECK_EQ(used, 0);
  }
}

TEST(puts_only_an_address_in_the_address_whatever_byte_is_changed) {
  for (size_t i = 0, used; i < ONC_COUNT(cases); i++) {
    for (size_t change = 0; change < cases[i].len * 256; change++) {
      char bytes[128], address[INET6_ADDRSTRLEN] = "";
      memcpy(bytes, cases[i].bytes, cases[i].len);
      bytes[change / 256] = (char)(change % 256);
      parse(bytes, cases[i].len, address, &used);
      CHECK_EQ(strspn(address, "0123456789abcdef.:"), strlen(address));
    }
  }
}
