/* HTTP/2 on a connection, with nghttp2 for its frames. Each stream is an exchange. Without that library, only
 * `onc_h2_version` can be reached. */
#ifndef ONC_HTTP2_H2_SESSION_H
#define ONC_HTTP2_H2_SESSION_H

#include "connection/connection.h"

/* nghttp2's, or NULL. */
const char *onc_h2_version(void);
/* Replaces the connection's session, and receives `bytes`, which start with the client's preface. */
onc_slice onc_h2_take_over(onc_connection *connection, onc_slice bytes);

#endif
