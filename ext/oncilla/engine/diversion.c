#include "engine/diversion.h"

#include "connection/h1_session.h"
#include "log/route.h"

/* A page that is merely sent in pieces has ended by then. */
#define LASTING (250 * ONC_MILLISECOND)

static onc_diversion *diversion_of(onc_handler *handler) {
  return ONC_OWNER(handler, onc_diversion, handler);
}

static uint64_t route_of(const onc_exchange *exchange) {
  onc_buffer path = {0};
  onc_cost_key key;
  onc_route_fold(&path, onc_span_in(exchange->head, exchange->request.path));
  onc_cost_key_init(&key, 0, onc_span_in(exchange->head, exchange->request.method), onc_buffer_slice(&path),
                    (onc_slice){0});
  onc_buffer_destroy(&path);
  return key.whole;
}

static bool has_streamed(const onc_diversion *diversion, uint64_t route) {
  for (size_t i = 0; i < ONC_STREAM_ROUTES; i++)
    if (diversion->stream_routes[i] == route) return true;
  return false;
}

static void learn_routes(onc_diversion *diversion, onc_reactor *reactor) {
  if (!diversion->hand_off->defers_streams || reactor->now < diversion->next_look) return;
  diversion->next_look = reactor->now + LASTING;
  ONC_EACH(link, &reactor->connections) {
    onc_session *session = onc_connection_at(link)->session;
    onc_exchange *exchange =
        session && session->protocol->exchange ? session->protocol->exchange(session) : NULL;
    if (!exchange || !exchange->streaming || reactor->now - exchange->streaming < LASTING) continue;
    uint64_t route = route_of(exchange);
    if (!has_streamed(diversion, route))
      diversion->stream_routes[diversion->routes_seen++ % ONC_STREAM_ROUTES] = route;
  }
}

static bool claims(onc_handler *handler, const onc_exchange *exchange) {
  onc_diversion *diversion = diversion_of(handler);
  onc_context *context = exchange->context;
  if (exchange->request.http2) return false;
  if (diversion->hand_off->defers_streams)
    return onc_app_expects_stream(exchange) || has_streamed(diversion, route_of(exchange));
  return context->settings.hand_off && onc_h1_of_stream(exchange->stream)->history.hops == 0 &&
         onc_scoreboard_has_fewer_streams(context->shared.scores, context->slot);
}

/* The session is still parsing, so it cannot move yet. */
static onc_refusal start(onc_handler *handler, onc_exchange *exchange) {
  onc_list_append(&diversion_of(handler)->claimed, &exchange->job.link);
  return ONC_ACCEPTED;
}

static bool withdraw(onc_handler *handler, onc_exchange *exchange) {
  (void)handler;
  onc_unlink(&exchange->job.link);
  return true;
}

void onc_diversion_init(onc_diversion *diversion, onc_hand_off *hand_off) {
  *diversion = (onc_diversion){.handler = {.claims = claims, .start = start, .withdraw = withdraw},
                               .hand_off = hand_off};
  onc_link_init(&diversion->claimed);
}

void onc_diversion_advance(onc_diversion *diversion) {
  learn_routes(diversion, diversion->hand_off->reactor);
  for (onc_link *link; (link = onc_list_shift(&diversion->claimed));) {
    onc_exchange *exchange = ONC_OWNER(link, onc_exchange, job.link);
    if (onc_hand_off_pass(diversion->hand_off, exchange)) continue;
    onc_refusal refusal = onc_handler_pass_on(&diversion->handler, exchange);
    if (refusal) exchange->stream->ops->refuse(exchange->stream, refusal);
  }
}
