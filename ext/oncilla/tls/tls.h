/* TLS as a transformation of bytes: ciphertext in, plaintext out, and the reverse. It touches no socket, so
 * it never blocks and holds nothing back. Without OpenSSL, only `onc_tls_context_create` can be reached. */
#ifndef ONC_TLS_TLS_H
#define ONC_TLS_TLS_H

#include "base/buffer.h"

typedef enum { ONC_VERIFY_NONE, ONC_VERIFY_PEER, ONC_VERIFY_FORCE_PEER } onc_tls_verify;

/* docs/tls.md explains each. Strings are borrowed for the call, and NULL when not given. */
typedef struct {
  onc_slice certificates, key; /* PEM. The server's certificate comes first, and its chain after it. */
  onc_slice authorities;       /* PEM: certificates and revocation lists. May be empty. */
  const char *key_password, *ciphers, *ciphersuites;
  const char *verification_flags; /* OpenSSL's names without X509_V_FLAG_, separated by commas. */
  onc_tls_verify verify;
  bool http2;                               /* Offer it by ALPN. */
  long session_cache_size, session_seconds; /* Zero for OpenSSL's default. A negative size is no cache. */
} onc_tls_options;

/* A listener's certificate and settings. Any thread can use it, and a forked child keeps its ticket keys. */
typedef struct onc_tls_context onc_tls_context;

/* One thread at a time. Returns the first reference, or NULL with the reason in `problem`. */
onc_tls_context *onc_tls_context_create(const onc_tls_options *options, onc_buffer *problem);
onc_tls_context *onc_tls_context_retain(onc_tls_context *context);
void onc_tls_context_release(onc_tls_context *context);
/* The library's name and version, or NULL. */
const char *onc_tls_version(void);

/* One thread at a time, also while it serves. From now on, handshakes show the certificate of whichever of
 * these has the name that the client asks for, or else of the first. All other settings stay, and so do the
 * keys for tickets. False if memory has run out. */
bool onc_tls_context_present(onc_tls_context *context, onc_tls_context *const *identities, size_t count);
/* When the first of those expires, in seconds since 1970. Zero if none have been given. */
uint32_t onc_tls_context_expiry(onc_tls_context *context);

/* One connection's session. One thread uses it. */
typedef struct onc_tls onc_tls;

typedef enum { ONC_TLS_OPEN, ONC_TLS_ENDED, ONC_TLS_FAILED } onc_tls_state;

onc_tls *onc_tls_create(onc_tls_context *context);
void onc_tls_destroy(onc_tls *tls);

/* Each appends to `wire` whatever must be sent, even on failure. */
onc_tls_state onc_tls_decrypt(onc_tls *tls, onc_slice ciphertext, onc_buffer *plaintext, onc_buffer *wire);
bool onc_tls_encrypt(onc_tls *tls, onc_slice plaintext, onc_buffer *wire);
void onc_tls_end(onc_tls *tls, onc_buffer *wire);

/* OpenSSL's words for why the session failed. */
const char *onc_tls_failure(const onc_tls *tls);
/* Appends the client's verified certificate as DER, if there is one. */
void onc_tls_peer_certificate(const onc_tls *tls, onc_buffer *der);

#endif
