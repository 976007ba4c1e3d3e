/* Who a peer is, and how much one client may have. */
#ifndef ONC_CONNECTION_CLIENTS_H
#define ONC_CONNECTION_CLIENTS_H

#include "exchange/exchange.h"
#include "http/refusal.h"

/* One of trusted_proxies, or a process that reaches a Unix socket and has named no other client. */
bool onc_peer_is_proxy(const onc_context *context, const onc_peer *peer);
/* Counts one more for the client. If that is over the limit and `may_refuse`, it counts nothing and is false.
 */
bool onc_client_enter(onc_context *context, onc_slice address, bool may_refuse, onc_client_ticket *ticket);
void onc_client_leave(onc_context *context, onc_client_ticket *ticket);

/* At the end of the head. Decides whether the peer is believed, and counts the request for the client behind
 * it. */
onc_refusal onc_client_identify(onc_exchange *exchange);
/* At the end of the request. How long it was on its way from a trusted proxy, before its head came. */
onc_time onc_client_upstream_wait(const onc_exchange *exchange);

#endif
