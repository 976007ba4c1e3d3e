/* TLS between a socket and its plaintext. I/O thread only. */
#ifndef ONC_CONNECTION_TLS_TRANSPORT_H
#define ONC_CONNECTION_TLS_TRANSPORT_H

#include "io/output.h"
#include "tls/tls.h"

/* Shared by the transports of one thread. */
typedef struct {
  onc_buffer decrypted;
  char unencrypted[64 * 1024]; /* Whole records, and as much as is worth holding for a slow client. */
} onc_tls_buffers;

typedef struct {
  onc_tls *session;
  onc_tls_buffers *buffers;
  onc_output wire; /* Ciphertext that the socket has yet to take. */
  onc_tls_state state;
  bool began;            /* The client has sent something. */
  size_t unread_answers; /* Bytes that OpenSSL has added while the socket was full. */
} onc_tls_transport;

/* NULL if memory has run out. */
onc_tls_transport *onc_tls_transport_create(onc_tls_context *context, onc_tls_buffers *buffers,
                                            onc_budget *memory);
void onc_tls_transport_destroy(onc_tls_transport *tls);

/* Replaces `bytes` with their plaintext, which is valid until the next call, and updates `state`. It may add
 * to `wire`. False if the connection cannot go on even to send an alert. */
bool onc_tls_transport_decrypt(onc_tls_transport *tls, onc_slice *bytes);
/* As onc_output_send. `sent` counts ciphertext. */
onc_send_result onc_tls_transport_send(onc_tls_transport *tls, onc_output *plaintext, int fd, uint64_t *sent);
/* Sends close_notify, which tells the client that nothing was cut off. It may stay in `wire`. May be
 * repeated. */
void onc_tls_transport_end(onc_tls_transport *tls, int fd);

#endif
