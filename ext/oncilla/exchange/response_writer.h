/* How a handler answers an exchange. One thread at a time makes these calls.
 *
 *   hint* --> begin --> add_field* --> end_head --> (open_piece, write+ | open_file, copy_file | flush)* -->
 * end
 *
 * Until the response is committed, `begin` starts it afresh. `abort` or `hijack` can end it at any point.
 * Calls that return a bool say whether the client is still there. */
#ifndef ONC_EXCHANGE_RESPONSE_WRITER_H
#define ONC_EXCHANGE_RESPONSE_WRITER_H

#include "exchange/exchange.h"

typedef enum {
  ONC_WRITER_DONE,
  ONC_WRITER_AGAIN, /* It would have blocked, or was interrupted. Call again with what is left. */
  ONC_WRITER_GONE,
  ONC_WRITER_UNREADABLE, /* The file has changed, or reading it failed. */
} onc_writer_result;

/* Sends 103 Early Hints with these field lines, unless it is too late for that. */
void onc_writer_hint(onc_exchange *exchange, onc_slice lines);

void onc_writer_begin(onc_exchange *exchange, int status);
void onc_writer_add_field(onc_exchange *exchange, onc_slice name, onc_slice value);
/* `body_length` may be ONC_LENGTH_UNKNOWN. */
void onc_writer_end_head(onc_exchange *exchange, uint64_t body_length, bool hijacked);

/* Returns how many of `len` bytes the body has room for. Exactly so many must then be written. */
size_t onc_writer_open_piece(onc_exchange *exchange, size_t len);
/* Consumes `bytes`. Only with `may_block` does it touch the disk or wait for the client. */
onc_writer_result onc_writer_write(onc_exchange *exchange, onc_slice *bytes, bool may_block);
/* A whole piece, or none of it if the client is too far behind. Returns which. Never blocks. */
bool onc_writer_write_if_room(onc_exchange *exchange, onc_slice bytes);
/* Starts a piece that is a range of a file, and takes over the reference. A large file that is older than the
 * request is left to the I/O thread. Any other is read by `copy_file`, which may block. */
void onc_writer_open_file(onc_exchange *exchange, onc_file *file, uint64_t offset, uint64_t len);
onc_writer_result onc_writer_copy_file(onc_exchange *exchange);
bool onc_writer_flush(onc_exchange *exchange);

bool onc_writer_end(onc_exchange *exchange);
/* The same, after a range of a file that will not change. Takes its own reference, and never blocks. */
void onc_writer_end_with(onc_exchange *exchange, onc_file *file, uint64_t offset, uint64_t len);
/* Any thread. Ends the response after what has been flushed, so the client can tell that it is incomplete. */
void onc_writer_abort(onc_exchange *exchange);
/* Blocks until all output is sent. When it is done, the exchange's `hijack` is the caller's to take. */
onc_writer_result onc_writer_hijack(onc_exchange *exchange);

/* Any thread. Makes a blocking call return soon. The caller of that call clears `interrupted` beforehand. */
void onc_writer_interrupt(onc_exchange *exchange);

/* A whole, short response of the server's own. Never blocks. */
void onc_writer_answer(onc_exchange *exchange, int status, const char *type, onc_slice text);

#endif
