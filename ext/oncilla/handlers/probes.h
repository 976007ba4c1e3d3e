/* The handler of /livez, /readyz and /metrics, which answers for the whole server from the scoreboard alone.
 * It claims every request. */
#ifndef ONC_HANDLERS_PROBES_H
#define ONC_HANDLERS_PROBES_H

#include "exchange/handler.h"

void onc_probes_handler_init(onc_handler *handler);

#endif
