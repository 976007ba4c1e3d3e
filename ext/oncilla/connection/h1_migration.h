/* Puts an HTTP/1 connection into a hand-off message, and takes one up again.
 *
 * A message holds every byte that has been read but not answered, so the receiver goes on as if it had read
 * them itself. */
#ifndef ONC_CONNECTION_H1_MIGRATION_H
#define ONC_CONNECTION_H1_MIGRATION_H

#include "connection/h1_session.h"

/* For a session that is idle, or whose request waits. Not past a TLS handshake, and only if it fits. */
bool onc_h1_can_migrate(const onc_h1_session *h1);
void onc_h1_save(const onc_h1_session *h1, onc_buffer *message);
/* After the message has been sent. This process never acts on the socket again. */
void onc_h1_migrated(onc_h1_session *h1);

/* Takes over `fd`. `bytes` followed the header. False if memory has run out. */
bool onc_h1_restore(onc_reactor *reactor, int fd, const onc_hand_off_header *header, onc_tls_context *tls,
                    onc_slice bytes);

#endif
