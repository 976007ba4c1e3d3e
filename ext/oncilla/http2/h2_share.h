/* Keeps one HTTP/2 connection from taking every thread. Its requests beyond http2_thread_limit wait here,
 * before the app's queue. One counts until its response has ended or become a stream, or after a reset, until
 * the app is done. */
#ifndef ONC_HTTP2_H2_SHARE_H
#define ONC_HTTP2_H2_SHARE_H

#include "exchange/handler.h"
#include "http2/h2_state.h"

void onc_h2_share_handler_init(onc_handler *handler);
/* Harmless for an exchange that does not count. */
void onc_h2_share_leave(onc_h2_session *h2, const onc_exchange *exchange);
/* Starts what has room now. */
void onc_h2_share_advance(onc_h2_session *h2);
void onc_h2_share_destroy(onc_h2_session *h2);

#endif
