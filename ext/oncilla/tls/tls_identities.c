#include "tls/tls.h"

#ifdef ONC_OPENSSL

#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
  SSL_CTX *holder; /* Of a certificate, its chain and its key. */
} identity;

/* Belongs to a context, and is freed with it. */
typedef struct {
  pthread_mutex_t lock;
  identity *all;
  size_t count;
  uint32_t expiry;
} identities;

static int place = -1;

static void release(identity *all, size_t count) {
  for (size_t i = 0; i < count; i++) SSL_CTX_free(all[i].holder);
  free(all);
}

static void destroy(void *context, void *data, CRYPTO_EX_DATA *places, int index, long number,
                    void *pointer) {
  (void)context, (void)places, (void)index, (void)number, (void)pointer;
  identities *known = data;
  if (known) release(known->all, known->count);
  free(known);
}

static bool use(SSL *ssl, SSL_CTX *holder) {
  STACK_OF(X509) *chain = NULL;
  SSL_CTX_get0_chain_certs(holder, &chain);
  return SSL_use_cert_and_key(ssl, SSL_CTX_get0_certificate(holder), SSL_CTX_get0_privatekey(holder), chain,
                              1);
}

/* OpenSSL keeps one for each kind of key, and picks what the client can use. The first of a kind wins. */
static bool use_matches(SSL *ssl, const identities *known, const char *name, unsigned flags) {
  bool any = false;
  for (size_t i = known->count; name && i-- > 0;) {
    SSL_CTX *holder = known->all[i].holder;
    if (X509_check_host(SSL_CTX_get0_certificate(holder), name, 0, flags, NULL) == 1) any |= use(ssl, holder);
  }
  return any;
}

static int choose(SSL *ssl, void *argument) {
  identities *known = argument;
  const char *name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
  SSL_certs_clear(ssl);
  pthread_mutex_lock(&known->lock);
  bool chosen = use_matches(ssl, known, name, X509_CHECK_FLAG_NO_WILDCARDS) ||
                use_matches(ssl, known, name, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS) ||
                use(ssl, known->all[0].holder);
  pthread_mutex_unlock(&known->lock);
  return chosen;
}

static uint32_t expiry_of(SSL_CTX *holder) {
  struct tm date;
  time_t seconds =
      ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(holder)), &date) ? timegm(&date) : 1;
  return seconds < 1 ? 1 : seconds > UINT32_MAX ? UINT32_MAX : (uint32_t)seconds;
}

static void reserve_place(void) { place = SSL_CTX_get_ex_new_index(0, NULL, NULL, NULL, destroy); }

static identities *identities_of(SSL_CTX *context) {
  static pthread_once_t reserved = PTHREAD_ONCE_INIT;
  pthread_once(&reserved, reserve_place);
  return SSL_CTX_get_ex_data(context, place);
}

/* The first call comes before the context serves. */
static identities *adopt(SSL_CTX *context) {
  identities *known = calloc(1, sizeof *known);
  if (!known || !SSL_CTX_set_ex_data(context, place, known)) {
    free(known);
    return NULL;
  }
  pthread_mutex_init(&known->lock, NULL);
  SSL_CTX_set_cert_cb(context, choose, known);
  return known;
}

bool onc_tls_context_present(onc_tls_context *context, onc_tls_context *const *holders, size_t count) {
  identity *all = count > 0 ? calloc(count, sizeof *all) : NULL;
  identities *known = identities_of((SSL_CTX *)context);
  if (!all || (!known && !(known = adopt((SSL_CTX *)context)))) {
    free(all);
    return false;
  }
  uint32_t soonest = UINT32_MAX;
  for (size_t i = 0; i < count; i++) {
    all[i].holder = (SSL_CTX *)onc_tls_context_retain(holders[i]);
    if (expiry_of(all[i].holder) < soonest) soonest = expiry_of(all[i].holder);
  }
  pthread_mutex_lock(&known->lock);
  release(known->all, known->count);
  known->all = all;
  known->count = count;
  known->expiry = soonest;
  pthread_mutex_unlock(&known->lock);
  return true;
}

uint32_t onc_tls_context_expiry(onc_tls_context *context) {
  identities *known = identities_of((SSL_CTX *)context);
  if (!known) return 0;
  pthread_mutex_lock(&known->lock);
  uint32_t expiry = known->expiry;
  pthread_mutex_unlock(&known->lock);
  return expiry;
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool onc_tls_context_present(onc_tls_context *context, onc_tls_context *const *identities, size_t count) {
  return false;
}

uint32_t onc_tls_context_expiry(onc_tls_context *context) { return 0; }

#endif
