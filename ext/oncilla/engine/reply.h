/* How an app thread answers an exchange. One thread at a time makes these calls.
 *
 *   hint* --> begin --> add_field* --> end_head --> (open_piece, write+ | open_file, copy_file | flush)* -->
 * end
 *
 * Until the reply is committed, `begin` starts it afresh. `abort` or `hijack` can end it at any point.
 * Calls that return a bool say whether the client is still there. */
#ifndef ONC_ENGINE_REPLY_H
#define ONC_ENGINE_REPLY_H

#include "engine/exchange.h"

typedef enum {
  ONC_REPLY_DONE,
  ONC_REPLY_AGAIN, /* It would have blocked, or was interrupted. Call again with what is left. */
  ONC_REPLY_GONE,
  ONC_REPLY_UNREADABLE, /* The file has changed, or reading it failed. */
} onc_reply_result;

/* Sends a whole interim response, unless it is too late for one or the client would not expect it. */
void onc_reply_hint(onc_exchange *exchange, onc_slice interim);

void onc_reply_begin(onc_exchange *exchange, int status);
void onc_reply_add_field(onc_exchange *exchange, onc_slice name, onc_slice value);
/* `body_length` may be ONC_LENGTH_UNKNOWN. */
void onc_reply_end_head(onc_exchange *exchange, uint64_t body_length, bool hijacked);

/* Returns how many of `len` bytes the body has room for. Exactly so many must then be written. */
size_t onc_reply_open_piece(onc_exchange *exchange, size_t len);
/* Consumes `bytes`. Only with `may_block` does it touch the disk or wait for the client. */
onc_reply_result onc_reply_write(onc_exchange *exchange, onc_slice *bytes, bool may_block);
/* Starts a piece that is a range of a file, and takes over the reference. A large file that is older than the
 * request is left to the I/O thread. Any other is read by `copy_file`, which may block. */
void onc_reply_open_file(onc_exchange *exchange, onc_file *file, uint64_t offset, uint64_t len);
onc_reply_result onc_reply_copy_file(onc_exchange *exchange);
bool onc_reply_flush(onc_exchange *exchange);

bool onc_reply_end(onc_exchange *exchange);
/* Any thread. Ends the connection after what has been flushed, so the client can tell that the response is
 * incomplete.
 */
void onc_reply_abort(onc_exchange *exchange);
/* Blocks until all output is sent. When it is done, `hijacked_fd` and `read_ahead` are the caller's to take.
 */
onc_reply_result onc_reply_hijack(onc_exchange *exchange);

/* Any thread. Makes a blocking call return soon. The caller of that call clears `interrupted` beforehand. */
void onc_reply_interrupt(onc_exchange *exchange);

#endif
