/* Sends a client that uses plain HTTP to the same URL over HTTPS. */
#ifndef ONC_HANDLERS_REDIRECT_H
#define ONC_HANDLERS_REDIRECT_H

#include "exchange/handler.h"

void onc_redirect_handler_init(onc_handler *handler);

#endif
