/* What proxies say of their clients, and which peers are believed. */
#ifndef ONC_HTTP_FORWARDING_H
#define ONC_HTTP_FORWARDING_H

#include "base/clock.h"
#include "http/address.h"
#include "http/request.h"

#define ONC_MOST_NETWORKS 1024

/* IPv4 is mapped into IPv6. */
typedef struct {
  uint8_t address[16], prefix;
} onc_network;

typedef struct {
  bool listed; /* Otherwise nothing is known of proxies. */
  size_t count;
  onc_network networks[ONC_MOST_NETWORKS];
} onc_proxies;

/* Either family, with IPv4 mapped. */
bool onc_parse_any_address(onc_slice text, struct in6_addr *binary);
bool onc_proxies_include(const onc_proxies *proxies, onc_slice address);

/* Forwarded and X-Forwarded-, from which frameworks take the host and the scheme. */
bool onc_field_is_forwarded(onc_slice name);
/* Those, and the others that only a proxy should set. */
bool onc_field_is_from_proxy(onc_slice name);

/* As onc_next_field, without those that do not count. */
static inline bool onc_next_believed_field(const onc_request *request, onc_slice *fields, onc_slice *name,
                                           onc_slice *value) {
  while (onc_next_field(fields, name, value))
    if (!request->distrusted || !onc_field_is_from_proxy(*name)) return true;
  return false;
}

/* Whether a proxy says that its client used TLS. */
bool onc_forwarded_https(const onc_request *request, const char *head);
/* The last address in X-Forwarded-For that is no proxy's, or else the first. Empty if there is none. */
onc_slice onc_forwarded_client(const onc_proxies *proxies, onc_slice fields);
/* The time on the wall clock in X-Request-Start, or ONC_NEVER. */
onc_time onc_forwarded_start(onc_slice fields);

#endif
