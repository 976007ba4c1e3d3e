/* The header by which a proxy names its client: HAProxy's PROXY protocol, versions 1 and 2. */
#ifndef ONC_CONNECTION_PROXY_HEADER_H
#define ONC_CONNECTION_PROXY_HEADER_H

#include <netinet/in.h>

#include "base/slice.h"

typedef enum { ONC_PROXY_MORE, ONC_PROXY_DONE, ONC_PROXY_MALFORMED } onc_proxy_result;

/* Given a connection's first bytes. When done, it has removed the header if there is one, and has replaced
 * `address` if that names a client. */
onc_proxy_result onc_proxy_header_parse(onc_slice *input, char address[INET6_ADDRSTRLEN]);

#endif
