/* Accounts for each request once: in the scoreboard's totals and costs, and in the logs. */
#ifndef ONC_EXCHANGE_ACCOUNTING_H
#define ONC_EXCHANGE_ACCOUNTING_H

#include "exchange/exchange.h"

/* I/O thread. The server answers by itself. `exchange` is NULL if the head could not be read. */
void onc_account_refusal(onc_context *context, const onc_peer *peer, onc_exchange *exchange,
                         onc_refusal refusal, uint64_t body_bytes);
/* I/O thread. Counts it among the open streams, until `close`, which is for every exchange. */
void onc_account_stream(onc_exchange *exchange);
void onc_account_close(onc_exchange *exchange);
/* I/O thread, after it has closed the channel of a whole request that it neither refused nor passed on. */
void onc_account_end(onc_exchange *exchange);
/* I/O thread. The app will never hear of this request, so nothing else would show that it came. */
void onc_account_drop(onc_exchange *exchange);
/* I/O thread. Logs why the server is ending a response early. */
void onc_account_truncation(onc_exchange *exchange, const char *reason);
/* The app thread, after it has filled in `timing`. */
void onc_account_run(onc_exchange *exchange);

#endif
