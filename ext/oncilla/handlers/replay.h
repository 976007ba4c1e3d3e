/* Answers a request with a stored response, or with the part of it that the request asks for. */
#ifndef ONC_HANDLERS_REPLAY_H
#define ONC_HANDLERS_REPLAY_H

#include "exchange/exchange.h"

/* Never blocks. */
void onc_replay(onc_exchange *exchange, const onc_cache_entry *entry, onc_time now);

#endif
