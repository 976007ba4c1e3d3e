/* The handler that queues requests for the app. It claims them all. I/O thread only. */
#ifndef ONC_HANDLERS_APP_H
#define ONC_HANDLERS_APP_H

#include "exchange/handler.h"
#include "handlers/timeouts.h"

typedef struct {
  onc_handler handler;
  onc_dispatcher *dispatcher; /* Borrowed. */
  onc_timeouts timeouts;
  bool enqueued; /* In this turn. */
} onc_app_handler;

void onc_app_handler_init(onc_app_handler *app, onc_dispatcher *dispatcher);
/* At the end of each turn. Returns when the next is due. */
onc_time onc_app_handler_advance(onc_app_handler *app, onc_time now);
/* Whether the request itself shows that its response will take long in coming or in ending. */
bool onc_app_expects_stream(const onc_exchange *exchange);
bool onc_app_is_health_check(const onc_exchange *exchange);

#endif
