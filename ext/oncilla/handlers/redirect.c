#include "handlers/redirect.h"

#include "exchange/response_writer.h"
#include "handlers/app.h"

/* Probes and certificate authorities have to use the plain port. */
static bool claims(onc_handler *handler, const onc_exchange *exchange) {
  (void)handler;
  const onc_request *request = &exchange->request;
  return !exchange->client.secure && !exchange->client.peer.over_unix &&
         !onc_forwarded_https(request, exchange->head) && !onc_app_is_health_check(exchange) &&
         !onc_request_is_under(request, exchange->head, "/.well-known/acme-challenge\n");
}

static onc_buffer location_of(const onc_exchange *exchange) {
  const onc_request *request = &exchange->request;
  onc_slice path = onc_span_in(exchange->head, request->path);
  uint64_t port = exchange->context->settings.https_redirect;
  onc_buffer location = {0};
  ONC_APPEND(&location, "https://");
  onc_buffer_append(&location, onc_span_in(exchange->head, request->host));
  if (port != 443) onc_buffer_printf(&location, ":%u", (unsigned)port);
  onc_buffer_append(&location, onc_slice_starts(path, ONC_LITERAL("/")) ? path : ONC_LITERAL("/"));
  if (request->query.len > 0) ONC_APPEND(&location, "?");
  onc_buffer_append(&location, onc_span_in(exchange->head, request->query));
  return location;
}

/* RFC 9110 15.4: after a 301, clients turn a POST into a GET. */
static onc_refusal answer(onc_handler *handler, onc_exchange *exchange) {
  (void)handler;
  const onc_request *request = &exchange->request;
  if (request->host.len == 0) return ONC_BAD_HOST;
  onc_buffer location = location_of(exchange);
  onc_refusal outcome = location.failed ? ONC_NO_ROOM : ONC_ACCEPTED;
  if (!location.failed) {
    bool reads = request->is_head || ONC_SPELLS(onc_span_in(exchange->head, request->method), "get");
    onc_writer_begin(exchange, reads ? 301 : 308);
    onc_writer_add_field(exchange, ONC_LITERAL("location"), onc_buffer_slice(&location));
    onc_writer_end_head(exchange, 0, false);
    onc_writer_end(exchange);
  }
  onc_buffer_destroy(&location);
  return outcome;
}

void onc_redirect_handler_init(onc_handler *handler) {
  *handler = (onc_handler){.claims = claims, .start = answer};
}
