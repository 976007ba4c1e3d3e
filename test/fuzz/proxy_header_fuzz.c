/* PROXY headers. The parser takes exactly the headers that are well formed, names the client that they name,
 * and never changes its verdict as more bytes come.
 *
 * Input: a connection's first bytes. */
#include <arpa/inet.h>

#include "connection/proxy_header.h"
#include "support/fuzz.h"

#define OWN "own"

typedef struct {
  onc_proxy_result result;
  size_t consumed;
  char address[INET6_ADDRSTRLEN];
} verdict;

/* The length is 0 unless it is whole and well formed, and the family unless it names a client. */
typedef struct {
  size_t len;
  int family;
  uint8_t source[16];
} header;

static verdict parse(onc_slice input) {
  char *copy = exact_copy(input);
  onc_slice left = {copy, input.len};
  verdict said = {.address = OWN};
  said.result = onc_proxy_header_parse(&left, said.address);
  if (said.result != ONC_PROXY_MALFORMED) said.consumed = input.len - left.len;
  free(copy);
  return said;
}

/* Printing the parts again shows any space, sign or zero too many. */
static header model_text(onc_slice input) {
  char line[108] = "", again[256], from[64], to[64], from_port[6], to_port[6], version[2];
  size_t len = 0;
  for (; len < input.len && len < sizeof line - 1 && (len == 0 || line[len - 1] != '\n'); len++)
    line[len] = input.bytes[len];
  if (memcmp(line + len - 2, "\r\n", 2) != 0) return (header){0};
  if (strcmp(line, "PROXY UNKNOWN\r\n") == 0 && len == strlen(line)) return (header){.len = len};
  if (strncmp(line, "PROXY UNKNOWN ", strlen("PROXY UNKNOWN ")) == 0) return (header){.len = len};
  if (sscanf(line, "PROXY TCP%1[46] %63s %63s %5[0-9] %5[0-9]", version, from, to, from_port, to_port) != 5)
    return (header){0};
  header found = {.len = len, .family = version[0] == '4' ? AF_INET : AF_INET6};
  snprintf(again, sizeof again, "PROXY TCP%s %s %s %d %d\r\n", version, from, to, atoi(from_port) & 0xffff,
           atoi(to_port) & 0xffff);
  bool sound = strlen(again) == len && memcmp(again, line, len) == 0 &&
               inet_pton(found.family, to, found.source) == 1 &&
               inet_pton(found.family, from, found.source) == 1;
  return sound ? found : (header){0};
}

/* `input` starts after the signature. */
static header model_binary(onc_slice input) {
  if (input.len < 4) return (header){0};
  uint8_t command = take_byte(&input), kind = take_byte(&input);
  size_t len = (size_t)take_byte(&input) << 8;
  len += take_byte(&input);
  header found = {.len = 16 + len};
  if (input.len < len) return (header){0};
  if (command == 0x20) return found;
  if (command != 0x21 || kind / 16 > 3 || kind % 16 > 2) return (header){0};
  if (kind != 0x11 && kind != 0x21) return found;

  size_t address_len = kind == 0x11 ? 4 : 16;
  if (len < 2 * address_len + 4) return (header){0};
  found.family = kind == 0x11 ? AF_INET : AF_INET6;
  memcpy(found.source, input.bytes, address_len);
  return found;
}

static void check_address(const char *address, header found) {
  static const uint8_t v4_mapped[12] = {[10] = 0xff, 0xff};
  uint8_t named[16];
  if (found.family == 0)
    REQUIRE(strcmp(address, OWN) == 0);
  else if (found.family == AF_INET)
    REQUIRE(inet_pton(AF_INET, address, named) == 1 && memcmp(named, found.source, 4) == 0);
  else if (memcmp(found.source, v4_mapped, sizeof v4_mapped) == 0)
    REQUIRE(inet_pton(AF_INET, address, named) == 1 && memcmp(named, found.source + 12, 4) == 0);
  else
    REQUIRE(inet_pton(AF_INET6, address, named) == 1 && memcmp(named, found.source, 16) == 0);
}

static void check_prefixes(onc_slice input, const verdict *whole) {
  bool decided = false;
  for (size_t len = 1; len < input.len; len++) {
    verdict early = parse((onc_slice){input.bytes, len});
    decided |= early.result != ONC_PROXY_MORE || len == whole->consumed;
    if (!decided) continue;
    REQUIRE(early.result == whole->result && early.consumed == whole->consumed);
    REQUIRE(strcmp(early.address, whole->address) == 0);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len) {
  onc_slice input = {(const char *)bytes, len}, rest = input;
  bool text = take_prefix(&rest, ONC_LITERAL("PROXY "));
  bool binary = !text && take_prefix(&rest, ONC_LITERAL("\r\n\r\n\0\r\nQUIT\n"));
  header found = text ? model_text(input) : binary ? model_binary(rest) : (header){0};

  verdict whole = parse(input);
  REQUIRE(whole.consumed == found.len);
  if (text || binary)
    REQUIRE((whole.result == ONC_PROXY_DONE) == (found.len > 0));
  else
    REQUIRE(whole.result == ONC_PROXY_DONE || (whole.result == ONC_PROXY_MORE && len < 12));
  REQUIRE(!text || whole.result != ONC_PROXY_MORE || len < 107);
  check_address(whole.address, found);
  check_prefixes(input, &whole);
  return 0;
}
