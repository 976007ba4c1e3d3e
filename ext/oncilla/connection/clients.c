#include "connection/clients.h"

/* A longer wait is a wrong clock, or no time at all. */
#define LONGEST_UPSTREAM_WAIT (600 * ONC_SECOND)

bool onc_peer_is_proxy(const onc_context *context, const onc_peer *peer) {
  return (peer->over_unix && strcmp(peer->address, "127.0.0.1") == 0) ||
         onc_proxies_include(&context->settings.proxies, onc_slice_of(peer->address));
}

bool onc_client_enter(onc_context *context, onc_slice address, bool may_refuse, onc_client_ticket *ticket) {
  if (!context->shared.clients) return true;
  *ticket = onc_client_counts_add(&context->shared, context->slot, address);
  if (!may_refuse || *ticket == 0 ||
      onc_client_counts_read(&context->shared, *ticket) <= context->settings.client_connection_limit)
    return true;
  onc_client_leave(context, ticket);
  onc_count(&context->shared.scores->greedy_clients, 1);
  return false;
}

void onc_client_leave(onc_context *context, onc_client_ticket *ticket) {
  if (*ticket != 0) onc_client_counts_remove(&context->shared, context->slot, ticket);
}

onc_refusal onc_client_identify(onc_exchange *exchange) {
  onc_context *context = exchange->context;
  const onc_proxies *proxies = &context->settings.proxies;
  onc_client *client = &exchange->client;
  client->is_proxy = onc_peer_is_proxy(context, &client->peer);
  exchange->request.distrusted = proxies->listed && !client->is_proxy;
  if (!client->is_proxy || !context->shared.clients) return ONC_ACCEPTED;
  onc_slice address = onc_forwarded_client(proxies, onc_exchange_fields(exchange));
  return onc_client_enter(context, address, true, &client->ticket) ? ONC_ACCEPTED : ONC_GREEDY_CLIENT;
}

onc_time onc_client_upstream_wait(const onc_exchange *exchange) {
  if (!exchange->context->settings.request_start_header || !exchange->client.is_proxy) return 0;
  onc_time wait = onc_read_clock(CLOCK_REALTIME) - exchange->arrival.body_wait -
                  onc_forwarded_start(onc_exchange_fields(exchange));
  return wait > 0 && wait <= LONGEST_UPSTREAM_WAIT ? wait : 0;
}
