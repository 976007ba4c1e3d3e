#include "handlers/app.h"

bool onc_app_is_health_check(const onc_exchange *exchange) {
  const onc_request *request = &exchange->request;
  if (!request->is_head &&
      !onc_slice_equals(onc_span_in(exchange->head, request->method), ONC_LITERAL("GET")))
    return false;
  onc_slice path = onc_span_in(exchange->head, request->path);
  if (path.len > 0 && path.bytes[path.len - 1] == '/') path.len--; /* As routers do. */
  for (onc_slice paths = onc_slice_of(exchange->context->settings.health_paths); paths.len > 0;)
    if (onc_slice_equals(onc_slice_split(&paths, '\n'), path)) return true;
  return false;
}

static bool is_long_poll(const onc_exchange *exchange) {
  return onc_request_is_under(&exchange->request, exchange->head,
                              exchange->context->settings.long_poll_paths);
}

bool onc_app_expects_stream(const onc_exchange *exchange) {
  return is_long_poll(exchange) || onc_request_accepts_events(&exchange->request, exchange->head);
}

static void estimate_cost(onc_exchange *exchange) {
  const onc_request *request = &exchange->request;
  const onc_scoreboard *scores = exchange->context->shared.scores;
  onc_cost_key_init(&exchange->cost_key, (uint64_t)scores->created,
                    onc_span_in(exchange->head, request->method), onc_span_in(exchange->head, request->path),
                    onc_span_in(exchange->head, request->query));
  onc_estimate estimate = onc_costs_estimate(&scores->costs, &exchange->cost_key);
  exchange->job.expected = estimate.cost;
  exchange->job.route = estimate.pattern;
}

static onc_refusal enqueue(onc_handler *handler, onc_exchange *exchange) {
  onc_app_handler *app = ONC_OWNER(handler, onc_app_handler, handler);
  exchange->job.health = onc_app_is_health_check(exchange);
  if (exchange->job.health && atomic_load(&exchange->context->slot->gauges.stuck) &&
      onc_timeouts_check_stuck(&app->timeouts, exchange->arrival.queued_here))
    return ONC_STUCK;
  exchange->job.long_poll = is_long_poll(exchange);
  if (!exchange->job.health) estimate_cost(exchange);
  if (!onc_dispatcher_enqueue(app->dispatcher, exchange)) return ONC_QUEUE_FULL;
  app->enqueued = true;
  onc_timeouts_watch(&app->timeouts, exchange);
  return ONC_ACCEPTED;
}

static bool withdraw(onc_handler *handler, onc_exchange *exchange) {
  return onc_dispatcher_withdraw(ONC_OWNER(handler, onc_app_handler, handler)->dispatcher, exchange);
}

static void streams(onc_handler *handler, onc_exchange *exchange) {
  onc_dispatcher_begin_stream(ONC_OWNER(handler, onc_app_handler, handler)->dispatcher, exchange,
                              atomic_load(&exchange->writer.streams) == ONC_EVENT_STREAM);
}

void onc_app_handler_init(onc_app_handler *app, onc_dispatcher *dispatcher) {
  *app = (onc_app_handler){.handler = {.start = enqueue, .withdraw = withdraw, .streams = streams},
                           .dispatcher = dispatcher,
                           .timeouts = {.dispatcher = dispatcher}};
}

onc_time onc_app_handler_advance(onc_app_handler *app, onc_time now) {
  onc_timeouts_advance(&app->timeouts, now);
  /* Responses are on their way. Coming back for them soon spares app threads the cost of a wake-up call. */
  onc_time due = app->enqueued ? now + ONC_BATCH_DELAY : ONC_NEVER;
  app->enqueued = false;
  return onc_sooner(due, app->timeouts.due);
}
