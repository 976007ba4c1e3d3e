/* A fresh key with a self-signed certificate. */
#ifndef ONC_TEST_IDENTITY_H
#define ONC_TEST_IDENTITY_H

#include <openssl/ssl.h>

#include "tls/tls.h"

/* Writes both to `pem`, and gives them to `client` unless that is NULL. */
void identity_create(SSL *client, BIO *pem, long seconds_left);
/* What has been written to a memory BIO. */
onc_slice identity_contents(BIO *memory);
/* A server's, with an identity of its own. The caller releases it. */
onc_tls_context *identity_context(void);

#endif
