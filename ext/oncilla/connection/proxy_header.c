#include "connection/proxy_header.h"

#include <arpa/inet.h>

#include "http/address.h"
#include "http/grammar.h"

#define TEXT_SIGNATURE ONC_LITERAL("PROXY ")
#define LONGEST_TEXT 107
#define BINARY_SIGNATURE ONC_LITERAL("\r\n\r\n\0\r\nQUIT\n")

/* Section 2.2 of the protocol. */
enum { COMMAND_AT = 12, FAMILY_AT = 13, LENGTH_AT = 14, ADDRESSES_AT = 16 };
enum {
  LOCAL = 0x20,
  PROXY = 0x21,
  TCP_OVER_IPV4 = 0x11,
  TCP_OVER_IPV6 = 0x21,
  LAST_FAMILY = 3,
  LAST_TRANSPORT = 2,
  IPV4_BLOCK = 12,
  IPV6_BLOCK = 36
};

static bool could_start_with(onc_slice input, onc_slice signature) {
  onc_slice front = onc_slice_take(&input, signature.len);
  return onc_slice_equals(front, onc_slice_take(&signature, front.len));
}

static void show(int family, const void *binary, char address[INET6_ADDRSTRLEN]) {
  struct in6_addr v6 = {0};
  if (family == AF_INET6) memcpy(&v6, binary, sizeof v6);
  if (IN6_IS_ADDR_V4MAPPED(&v6))
    inet_ntop(AF_INET, &v6.s6_addr[12], address, INET6_ADDRSTRLEN);
  else
    inet_ntop(family, binary, address, INET6_ADDRSTRLEN);
}

static bool is_port(onc_slice word) {
  uint64_t port;
  return onc_parse_decimal(word, &port) && port <= UINT16_MAX && (word.bytes[0] != '0' || word.len == 1);
}

/* Section 2.1. */
static onc_proxy_result parse_text(onc_slice *input, char address[INET6_ADDRSTRLEN]) {
  const char *end = memchr(input->bytes, '\n', input->len < LONGEST_TEXT ? input->len : LONGEST_TEXT);
  if (!end) return input->len < LONGEST_TEXT ? ONC_PROXY_MORE : ONC_PROXY_MALFORMED;
  if (end[-1] != '\r') return ONC_PROXY_MALFORMED;
  onc_slice line = onc_slice_take(input, (size_t)(end - input->bytes) + 1);
  line.len -= 2;
  onc_slice_take(&line, TEXT_SIGNATURE.len);
  onc_slice protocol = onc_slice_split(&line, ' ');
  if (onc_slice_equals(protocol, ONC_LITERAL("UNKNOWN"))) return ONC_PROXY_DONE;
  int family = onc_slice_equals(protocol, ONC_LITERAL("TCP4"))   ? AF_INET
               : onc_slice_equals(protocol, ONC_LITERAL("TCP6")) ? AF_INET6
                                                                 : AF_UNSPEC;
  struct in6_addr source, destination;
  if (!onc_parse_address(family, onc_slice_split(&line, ' '), &source) ||
      !onc_parse_address(family, onc_slice_split(&line, ' '), &destination) ||
      !is_port(onc_slice_split(&line, ' ')) || !is_port(line))
    return ONC_PROXY_MALFORMED;
  show(family, &source, address);
  return ONC_PROXY_DONE;
}

static onc_proxy_result parse_binary(onc_slice *input, char address[INET6_ADDRSTRLEN]) {
  if (input->len < ADDRESSES_AT) return ONC_PROXY_MORE;
  const uint8_t *bytes = (const uint8_t *)input->bytes;
  size_t len = (size_t)bytes[LENGTH_AT] << 8 | bytes[LENGTH_AT + 1];
  if (bytes[COMMAND_AT] != LOCAL && bytes[COMMAND_AT] != PROXY) return ONC_PROXY_MALFORMED;
  bool assigned = bytes[FAMILY_AT] >> 4 <= LAST_FAMILY && (bytes[FAMILY_AT] & 0xf) <= LAST_TRANSPORT;
  if (bytes[COMMAND_AT] == PROXY && !assigned) return ONC_PROXY_MALFORMED;
  if (input->len < ADDRESSES_AT + len) return ONC_PROXY_MORE;
  bool v4 = bytes[FAMILY_AT] == TCP_OVER_IPV4, v6 = bytes[FAMILY_AT] == TCP_OVER_IPV6;
  if (bytes[COMMAND_AT] == PROXY && (v4 || v6)) {
    if (len < (v4 ? IPV4_BLOCK : IPV6_BLOCK)) return ONC_PROXY_MALFORMED;
    show(v4 ? AF_INET : AF_INET6, bytes + ADDRESSES_AT, address);
  }
  onc_slice_take(input, ADDRESSES_AT + len);
  return ONC_PROXY_DONE;
}

onc_proxy_result onc_proxy_header_parse(onc_slice *input, char address[INET6_ADDRSTRLEN]) {
  if (could_start_with(*input, TEXT_SIGNATURE))
    return input->len < TEXT_SIGNATURE.len ? ONC_PROXY_MORE : parse_text(input, address);
  return could_start_with(*input, BINARY_SIGNATURE) ? parse_binary(input, address) : ONC_PROXY_DONE;
}
