#include "tls/tls.h"

#ifdef ONC_OPENSSL

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <stdlib.h>

struct onc_tls {
  SSL *ssl;
  onc_slice ciphertext; /* These two are borrowed during a call. */
  onc_buffer *wire;
  const char *failure;
};

static int read_ciphertext(BIO *bio, char *into, int room) {
  onc_tls *tls = BIO_get_data(bio);
  onc_slice taken = onc_slice_take(&tls->ciphertext, (size_t)room);
  BIO_clear_retry_flags(bio);
  if (taken.len == 0) {
    BIO_set_retry_read(bio);
    return -1;
  }
  memcpy(into, taken.bytes, taken.len);
  return (int)taken.len;
}

static int write_ciphertext(BIO *bio, const char *bytes, int len) {
  onc_tls *tls = BIO_get_data(bio);
  BIO_clear_retry_flags(bio);
  onc_buffer_append(tls->wire, (onc_slice){bytes, (size_t)len});
  return tls->wire->failed ? -1 : len;
}

static long control(BIO *bio, int command, long number, void *pointer) {
  (void)bio, (void)number, (void)pointer;
  return command == BIO_CTRL_FLUSH;
}

static BIO_METHOD *method;

static void define_method(void) {
  method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "oncilla");
  if (!method) return;
  BIO_meth_set_read(method, read_ciphertext);
  BIO_meth_set_write(method, write_ciphertext);
  BIO_meth_set_ctrl(method, control);
}

onc_tls *onc_tls_create(onc_tls_context *context) {
  static pthread_once_t defined = PTHREAD_ONCE_INIT;
  pthread_once(&defined, define_method);
  onc_tls *tls = calloc(1, sizeof *tls);
  if (!tls) return NULL;
  tls->ssl = SSL_new((SSL_CTX *)context);
  BIO *bio = tls->ssl && method ? BIO_new(method) : NULL;
  if (!bio) {
    onc_tls_destroy(tls);
    return NULL;
  }
  BIO_set_data(bio, tls);
  BIO_set_init(bio, 1);
  SSL_set_bio(tls->ssl, bio, bio);
  SSL_set_accept_state(tls->ssl);
  return tls;
}

void onc_tls_destroy(onc_tls *tls) {
  if (tls) SSL_free(tls->ssl);
  free(tls);
}

/* Errors before it come from the ciphers' innards, and those after it only say that a layer failed. */
static const char *first_reason(void) {
  unsigned long error = ERR_get_error();
  while (ERR_GET_LIB(error) != ERR_LIB_SSL && ERR_peek_error()) error = ERR_get_error();
  return ERR_reason_error_string(error);
}

static void fail(onc_tls *tls) {
  long verdict = SSL_get_verify_result(tls->ssl);
  const char *reason = verdict == X509_V_OK ? first_reason() : X509_verify_cert_error_string(verdict);
  tls->failure = reason ? reason : "no reason given";
  ERR_clear_error();
}

/* Sessions share their thread's error queue, and SSL_get_error takes whatever is in it for a failure. */
static void begin_call(onc_tls *tls, onc_slice ciphertext, onc_buffer *wire) {
  if (ERR_peek_error()) ERR_clear_error();
  tls->ciphertext = ciphertext;
  tls->wire = wire;
}

onc_tls_state onc_tls_decrypt(onc_tls *tls, onc_slice ciphertext, onc_buffer *plaintext, onc_buffer *wire) {
  if (tls->failure) return ONC_TLS_FAILED;
  begin_call(tls, ciphertext, wire);
  do {
    size_t count = 0;
    if (!onc_buffer_reserve(plaintext, SSL3_RT_MAX_PLAIN_LENGTH)) break;
    int result = SSL_read_ex(tls->ssl, plaintext->bytes + plaintext->len, SSL3_RT_MAX_PLAIN_LENGTH, &count);
    plaintext->len += count;
    int error = result > 0 ? SSL_ERROR_NONE : SSL_get_error(tls->ssl, result);
    if (error == SSL_ERROR_ZERO_RETURN) return ONC_TLS_ENDED;
    if (error != SSL_ERROR_NONE && error != SSL_ERROR_WANT_READ) break;
    if (tls->ciphertext.len == 0 && (error == SSL_ERROR_WANT_READ || !SSL_has_pending(tls->ssl)))
      return ONC_TLS_OPEN;
  } while (true);
  fail(tls);
  return ONC_TLS_FAILED;
}

bool onc_tls_encrypt(onc_tls *tls, onc_slice plaintext, onc_buffer *wire) {
  size_t count;
  begin_call(tls, (onc_slice){0}, wire);
  if (!tls->failure && !SSL_write_ex(tls->ssl, plaintext.bytes, plaintext.len, &count)) fail(tls);
  return !tls->failure;
}

void onc_tls_end(onc_tls *tls, onc_buffer *wire) {
  begin_call(tls, (onc_slice){0}, wire);
  bool said = SSL_get_shutdown(tls->ssl) & SSL_SENT_SHUTDOWN;
  if (!tls->failure && !said && SSL_is_init_finished(tls->ssl)) SSL_shutdown(tls->ssl);
}

const char *onc_tls_failure(const onc_tls *tls) { return tls->failure; }

void onc_tls_peer_certificate(const onc_tls *tls, onc_buffer *der) {
  const SSL_SESSION *session = SSL_get_session(tls->ssl);
  X509 *certificate = session ? SSL_SESSION_get0_peer((SSL_SESSION *)session) : NULL;
  int len = certificate ? i2d_X509(certificate, NULL) : 0;
  if (len <= 0 || !onc_buffer_reserve(der, (size_t)len)) return;
  unsigned char *end = (unsigned char *)der->bytes + der->len;
  if (i2d_X509(certificate, &end) == len) der->len += (size_t)len;
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

onc_tls *onc_tls_create(onc_tls_context *context) { return NULL; }

void onc_tls_destroy(onc_tls *tls) {}

onc_tls_state onc_tls_decrypt(onc_tls *tls, onc_slice ciphertext, onc_buffer *plaintext, onc_buffer *wire) {
  return ONC_TLS_FAILED;
}

bool onc_tls_encrypt(onc_tls *tls, onc_slice plaintext, onc_buffer *wire) { return false; }

void onc_tls_end(onc_tls *tls, onc_buffer *wire) {}

const char *onc_tls_failure(const onc_tls *tls) { return "no OpenSSL"; }

void onc_tls_peer_certificate(const onc_tls *tls, onc_buffer *der) {}

#endif
