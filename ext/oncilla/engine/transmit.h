/* From the mailbox to the socket, and what becomes of the connection afterwards. I/O thread only. */
#ifndef ONC_ENGINE_TRANSMIT_H
#define ONC_ENGINE_TRANSMIT_H

#include "engine/connection.h"

/* Sends what the socket will take. */
void onc_transmit(onc_connection *connection);
/* The same, after adding the server's own bytes. Empties `bytes`. */
void onc_transmit_bytes(onc_connection *connection, onc_buffer *bytes);
/* Sends what is pending, and then closes. */
void onc_transmit_nothing_more(onc_connection *connection);
/* For a connection whose write_timeout has come. */
void onc_transmit_or_give_up(onc_connection *connection);
/* Ends a response, and the connection with it, so that the client can tell that it is incomplete. */
void onc_transmit_sever(onc_connection *connection);

#endif
