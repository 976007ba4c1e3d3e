/* The session of a hijacked TLS connection. The app gets one end of a socket pair, and this carries plaintext
 * between the other end and the client. Neither side is read while the other has not taken what came before.
 */
#ifndef ONC_CONNECTION_TUNNEL_H
#define ONC_CONNECTION_TUNNEL_H

#include "connection/connection.h"

/* Takes the connection from its session, and returns the app's end. On failure, closes it and returns -1. */
int onc_tunnel_open(onc_connection *connection);

#endif
