#include "http/forwarding.h"

bool onc_parse_any_address(onc_slice text, struct in6_addr *binary) {
  struct in6_addr v4;
  if (!onc_parse_address(AF_INET, text, &v4)) return onc_parse_address(AF_INET6, text, binary);
  *binary = (struct in6_addr){0};
  binary->s6_addr[10] = binary->s6_addr[11] = 0xFF;
  memcpy(&binary->s6_addr[12], &v4, 4);
  return true;
}

static bool is_within(const onc_network *network, const uint8_t *address) {
  size_t whole = network->prefix / 8U;
  unsigned rest = network->prefix % 8U;
  return memcmp(network->address, address, whole) == 0 &&
         (rest == 0 || (network->address[whole] ^ address[whole]) >> (8 - rest) == 0);
}

bool onc_proxies_include(const onc_proxies *proxies, onc_slice address) {
  struct in6_addr binary;
  if (proxies->count == 0 || !onc_parse_any_address(address, &binary)) return false;
  for (size_t i = 0; i < proxies->count; i++)
    if (is_within(&proxies->networks[i], binary.s6_addr)) return true;
  return false;
}

bool onc_field_is_forwarded(onc_slice name) {
  onc_slice prefix = ONC_LITERAL("x-forwarded-");
  return ONC_SPELLS(name, "forwarded") || onc_names_field(onc_slice_take(&name, prefix.len), prefix);
}

bool onc_field_is_from_proxy(onc_slice name) {
  static const char *const others[] = {"client-ip",       "x-client-ip",     "x-real-ip",
                                       "true-client-ip",  "x-request-start", "x-queue-start",
                                       "x-sendfile-type", "x-accel-mapping"};
  for (size_t i = 0; i < ONC_COUNT(others); i++)
    if (onc_names_field(name, onc_slice_of(others[i]))) return true;
  return onc_field_is_forwarded(name);
}

/* Some proxies add a port, and then brackets for IPv6. */
static onc_slice without_port(onc_slice item) {
  if (item.bytes[0] == '[') {
    onc_slice_take(&item, 1);
    return onc_slice_split(&item, ']');
  }
  onc_slice rest = item, front = onc_slice_split(&rest, ':');
  return memchr(front.bytes, '.', front.len) ? front : item;
}

/* Whatever stands before the last proxy's own entry is the client's to invent. */
onc_slice onc_forwarded_client(const onc_proxies *proxies, onc_slice fields) {
  onc_slice client = {0};
  for (onc_slice name, value; onc_next_field(&fields, &name, &value);) {
    for (onc_slice item; ONC_SPELLS(name, "x-forwarded-for") && onc_next_item(&value, &item);) {
      struct in6_addr binary;
      onc_slice address = without_port(item);
      if (!onc_parse_any_address(address, &binary))
        client = (onc_slice){0};
      else if (client.len == 0 || !onc_proxies_include(proxies, address))
        client = address;
    }
  }
  return client;
}

/* Proxies write seconds with a fraction, or whole milli-, micro- or nanoseconds. Until 2286, the digits that
 * follow the first ten are a fraction of a second in each case. The last line is the nearest proxy's. */
onc_time onc_forwarded_start(onc_slice fields) {
  onc_slice text = {0};
  for (onc_slice name, value; onc_next_field(&fields, &name, &value);)
    if (ONC_SPELLS(name, "x-request-start")) text = value;
  if (onc_slice_starts(text, ONC_LITERAL("t="))) onc_slice_take(&text, 2);
  uint64_t seconds;
  onc_slice whole = onc_slice_take(&text, 10);
  if (whole.len < 10 || !onc_parse_decimal(whole, &seconds) || seconds >= ONC_NEVER / ONC_SECOND)
    return ONC_NEVER;
  if (text.len > 0 && text.bytes[0] == '.') onc_slice_take(&text, 1);
  if (!onc_all(text, ONC_CHAR_DIGIT)) return ONC_NEVER;
  onc_time time = (onc_time)seconds;
  for (size_t i = 0; i < 9; i++) time = time * 10 + (i < text.len ? text.bytes[i] - '0' : 0);
  return time;
}

static bool says_https(onc_slice name, onc_slice value) {
  onc_slice first;
  if (ONC_SPELLS(name, "x-forwarded-ssl")) return ONC_SPELLS(value, "on");
  return (ONC_SPELLS(name, "x-forwarded-proto") || ONC_SPELLS(name, "x-forwarded-scheme")) &&
         onc_next_item(&value, &first) && ONC_SPELLS(first, "https");
}

bool onc_forwarded_https(const onc_request *request, const char *head) {
  onc_slice fields = onc_span_in(head, request->fields);
  for (onc_slice name, value; onc_next_believed_field(request, &fields, &name, &value);)
    if (says_https(name, value)) return true;
  return false;
}
