/* What answers requests. A server has a list of handlers, and the first that claims a request gets it. Each
 * answers through the response writer, at once or from another thread. I/O thread only. */
#ifndef ONC_EXCHANGE_HANDLER_H
#define ONC_EXCHANGE_HANDLER_H

#include "exchange/exchange.h"

struct onc_handler {
  onc_link link;
  /* At the end of the head. NULL claims every request, as the last of a list must. */
  bool (*claims)(onc_handler *handler, const onc_exchange *exchange);
  /* Once the request is whole. The handler borrows the exchange until it is withdrawn, or retains it. */
  onc_refusal (*start)(onc_handler *handler, onc_exchange *exchange);
  /* Takes back a request that has not begun to run, and returns whether it did. NULL if none ever waits. */
  bool (*withdraw)(onc_handler *handler, onc_exchange *exchange);
  /* Its response has become a stream. May be NULL. */
  void (*streams)(onc_handler *handler, onc_exchange *exchange);
  /* The stream is done with an exchange whose `observer` this is. */
  void (*closed)(onc_handler *handler, onc_exchange *exchange);
};

static inline onc_handler *onc_handler_for(onc_link *handlers, const onc_exchange *exchange) {
  onc_handler *handler = ONC_OWNER(handlers->next, onc_handler, link);
  while (handler->claims && !handler->claims(handler, exchange))
    handler = ONC_OWNER(handler->link.next, onc_handler, link);
  return handler;
}

/* Gives a whole request to the first of the handlers after this one that claims it. */
static inline onc_refusal onc_handler_pass_on(onc_handler *handler, onc_exchange *exchange) {
  exchange->handler = onc_handler_for(&handler->link, exchange);
  return exchange->handler->start(exchange->handler, exchange);
}

static inline bool onc_handler_withdraw(onc_exchange *exchange) {
  return exchange->handler->withdraw && exchange->handler->withdraw(exchange->handler, exchange);
}

#endif
