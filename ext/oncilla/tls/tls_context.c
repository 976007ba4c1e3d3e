#include "tls/tls.h"

#ifdef ONC_OPENSSL

#include <limits.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <time.h>

#define MOST_NAMED_AUTHORITIES 32

static SSL_CTX *unwrap(onc_tls_context *context) { return (SSL_CTX *)context; }

static bool refuse(onc_buffer *problem, const char *what) {
  const char *reason = ERR_reason_error_string(ERR_peek_last_error());
  onc_buffer_append(problem, onc_slice_of(what));
  if (reason) onc_buffer_printf(problem, " (%s)", reason);
  return false;
}

static BIO *reader_of(onc_slice pem) {
  return pem.len > 0 && pem.len < INT_MAX ? BIO_new_mem_buf(pem.bytes, (int)pem.len) : NULL;
}

static bool use_chain(SSL_CTX *context, BIO *reader) {
  for (X509 *link; (link = PEM_read_bio_X509(reader, NULL, NULL, NULL));) {
    bool added = SSL_CTX_add1_chain_cert(context, link);
    X509_free(link);
    if (!added) return false;
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) return false;
  ERR_clear_error();
  return true;
}

static bool use_certificates(SSL_CTX *context, onc_slice pem, onc_buffer *problem) {
  BIO *reader = reader_of(pem);
  X509 *own = reader ? PEM_read_bio_X509_AUX(reader, NULL, NULL, NULL) : NULL;
  bool used = own && SSL_CTX_use_certificate(context, own) && use_chain(context, reader);
  X509_free(own);
  BIO_free(reader);
  return used || refuse(problem, own ? "the certificate or its chain cannot be used"
                                     : "the certificate is not a certificate in PEM form");
}

typedef struct {
  const char *text;
  bool asked;
} password;

/* Without this, OpenSSL would ask on the terminal. */
static int give_password(char *into, int room, int writing, void *argument) {
  (void)writing;
  password *given = argument;
  given->asked = true;
  size_t len = given->text ? strlen(given->text) : 0;
  if (len == 0 || len > (size_t)room) return -1;
  memcpy(into, given->text, len);
  return (int)len;
}

static bool use_key(SSL_CTX *context, const onc_tls_options *options, onc_buffer *problem) {
  password given = {options->key_password, false};
  BIO *reader = reader_of(options->key);
  EVP_PKEY *key = reader ? PEM_read_bio_PrivateKey(reader, NULL, give_password, &given) : NULL;
  bool used = key && SSL_CTX_use_PrivateKey(context, key) && SSL_CTX_check_private_key(context);
  EVP_PKEY_free(key);
  BIO_free(reader);
  if (used) return true;
  ERR_clear_error();
  if (key)
    return refuse(problem, "the key does not belong to the certificate. The server's own certificate must "
                           "come first in a chain");
  if (!given.asked) return refuse(problem, "the key is not a private key in PEM form");
  return refuse(problem, given.text ? "the key's password is wrong"
                                    : "the key is encrypted. Give key_password_command");
}

#define FLAG(word) \
  { #word, X509_V_FLAG_##word }
static const struct {
  const char *name;
  unsigned long bits;
} flags[] = {FLAG(USE_CHECK_TIME), FLAG(CRL_CHECK),          FLAG(CRL_CHECK_ALL), FLAG(IGNORE_CRITICAL),
             FLAG(X509_STRICT),    FLAG(ALLOW_PROXY_CERTS),  FLAG(POLICY_CHECK),  FLAG(EXPLICIT_POLICY),
             FLAG(INHIBIT_ANY),    FLAG(INHIBIT_MAP),        FLAG(NOTIFY_POLICY), FLAG(EXTENDED_CRL_SUPPORT),
             FLAG(USE_DELTAS),     FLAG(CHECK_SS_SIGNATURE), FLAG(TRUSTED_FIRST), FLAG(SUITEB_128_LOS_ONLY),
             FLAG(SUITEB_192_LOS), FLAG(SUITEB_128_LOS),     FLAG(PARTIAL_CHAIN), FLAG(NO_ALT_CHAINS),
             FLAG(NO_CHECK_TIME)};

static unsigned long flag_named(onc_slice name) {
  for (size_t i = 0; i < ONC_COUNT(flags); i++)
    if (onc_slice_equals(name, onc_slice_of(flags[i].name))) return flags[i].bits;
  return 0;
}

static bool use_flags(SSL_CTX *context, const char *names, onc_buffer *problem) {
  for (onc_slice list = onc_slice_of(names ? names : ""); list.len > 0;) {
    onc_slice name = onc_slice_split(&list, ',');
    if (!flag_named(name)) {
      onc_buffer_printf(problem, "%.*s is not one of OpenSSL's verification flags", (int)name.len,
                        name.bytes);
      return false;
    }
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), flag_named(name));
  }
  return true;
}

static bool use_authorities(SSL_CTX *context, onc_slice pem) {
  BIO *reader = reader_of(pem);
  STACK_OF(X509_INFO) *entries =
      reader ? PEM_X509_INFO_read_bio(reader, NULL, give_password, &(password){0}) : NULL;
  X509_STORE *store = SSL_CTX_get_cert_store(context);
  bool used = true, any = false;
  for (int i = 0; used && i < sk_X509_INFO_num(entries); i++) {
    X509_INFO *entry = sk_X509_INFO_value(entries, i);
    if (entry->x509)
      used = X509_STORE_add_cert(store, entry->x509) && SSL_CTX_add_client_CA(context, entry->x509);
    if (entry->crl) used = used && X509_STORE_add_crl(store, entry->crl);
    any |= entry->x509 != NULL;
  }
  sk_X509_INFO_pop_free(entries, X509_INFO_free);
  BIO_free(reader);
  return used && any;
}

static bool use_verification(SSL_CTX *context, const onc_tls_options *options, onc_buffer *problem) {
  if (options->authorities.len > 0 && !use_authorities(context, options->authorities))
    return refuse(problem, "the ca file holds no certificate in PEM form");
  if (options->verify == ONC_VERIFY_NONE) return use_flags(context, options->verification_flags, problem);
  /* With a whole bundle for a `ca`, the list of names makes a message too long for many clients. */
  if (sk_X509_NAME_num(SSL_CTX_get_client_CA_list(context)) > MOST_NAMED_AUTHORITIES)
    SSL_CTX_set_client_CA_list(context, sk_X509_NAME_new_null());
  SSL_CTX_set_verify(context,
                     SSL_VERIFY_PEER |
                         (options->verify == ONC_VERIFY_FORCE_PEER ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
                     NULL);
  return use_flags(context, options->verification_flags, problem);
}

static bool use_ciphers(SSL_CTX *context, const onc_tls_options *options, onc_buffer *problem) {
  if (options->ciphers && !SSL_CTX_set_cipher_list(context, options->ciphers))
    return refuse(problem, "ssl_cipher_filter matches no cipher");
  if (options->ciphersuites && !SSL_CTX_set_ciphersuites(context, options->ciphersuites))
    return refuse(problem, "ssl_ciphersuites names no TLS 1.3 suite");
  return true;
}

static int (*usual_policy)(const SSL *, const SSL_CTX *, int, int, int, void *, void *);

/* The client picks the group, and a finite-field one would occupy the I/O thread for up to a second. Every
 * client has P-256 (RFC 8446 9.1). A list of the others would override the system's, and hide new ones. */
static int without_slow_groups(const SSL *ssl, const SSL_CTX *context, int operation, int bits, int nid,
                               void *other, void *data) {
  bool is_group = (operation & SSL_SECOP_OTHER_TYPE) == SSL_SECOP_OTHER_CURVE;
  if (is_group && nid >= NID_ffdhe2048 && nid <= NID_ffdhe8192) return 0;
  return usual_policy(ssl, context, operation, bits, nid, other, data);
}

static void use_groups(SSL_CTX *context) {
  if (!usual_policy) usual_policy = SSL_CTX_get_security_callback(context);
  SSL_CTX_set_security_callback(context, without_slow_groups);
}

/* Resuming verifies nothing and earns a new ticket, so an expired certificate could serve for ever. */
static SSL_TICKET_RETURN judge_ticket(SSL *ssl, SSL_SESSION *session, const unsigned char *key_name,
                                      size_t len, SSL_TICKET_STATUS status, void *unused) {
  (void)ssl, (void)key_name, (void)len, (void)unused;
  if (status != SSL_TICKET_SUCCESS && status != SSL_TICKET_SUCCESS_RENEW)
    return SSL_TICKET_RETURN_IGNORE_RENEW;
  const X509 *client = SSL_SESSION_get0_peer(session);
  if (client && ASN1_TIME_cmp_time_t(X509_get0_notAfter(client), time(NULL)) < 0)
    return SSL_TICKET_RETURN_IGNORE_RENEW;
  return status == SSL_TICKET_SUCCESS ? SSL_TICKET_RETURN_USE : SSL_TICKET_RETURN_USE_RENEW;
}

static void use_sessions(SSL_CTX *context, const onc_tls_options *options) {
  static const unsigned char name[] = "oncilla"; /* Without one, a verified client cannot resume. */
  SSL_CTX_set_session_id_context(context, name, sizeof name);
  SSL_CTX_set_session_ticket_cb(context, NULL, judge_ticket, NULL);
  if (options->session_cache_size < 0) SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  if (options->session_cache_size > 0) SSL_CTX_sess_set_cache_size(context, options->session_cache_size);
  if (options->session_seconds > 0) SSL_CTX_set_timeout(context, options->session_seconds);
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *len,
                           const unsigned char *offered, unsigned offered_len, void *unused) {
  (void)ssl, (void)unused;
  static const unsigned char ours[] = "\2h2\10http/1.1";
  int match =
      SSL_select_next_proto((unsigned char **)chosen, len, ours, sizeof ours - 1, offered, offered_len);
  return match == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

onc_tls_context *onc_tls_context_create(const onc_tls_options *options, onc_buffer *problem) {
  ERR_clear_error();
  SSL_CTX *context = SSL_CTX_new(TLS_server_method());
  bool ready = context
                   ? use_certificates(context, options->certificates, problem) &&
                         use_key(context, options, problem) && use_verification(context, options, problem) &&
                         use_ciphers(context, options, problem)
                   : refuse(problem, "OpenSSL cannot start");
  ERR_clear_error(); /* Ruby's own OpenSSL binding would find them. */
  if (!ready) {
    SSL_CTX_free(context);
    return NULL;
  }
  if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context,
                      SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION | SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  use_groups(context);
  use_sessions(context, options);
  if (options->http2) SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
  return (onc_tls_context *)context;
}

onc_tls_context *onc_tls_context_retain(onc_tls_context *context) {
  if (context) SSL_CTX_up_ref(unwrap(context));
  return context;
}

void onc_tls_context_release(onc_tls_context *context) { SSL_CTX_free(unwrap(context)); }

const char *onc_tls_version(void) { return OpenSSL_version(OPENSSL_VERSION); }

#else

const char *onc_tls_version(void) { return NULL; }

onc_tls_context *onc_tls_context_create(const onc_tls_options *options, onc_buffer *problem) {
  (void)options;
  ONC_APPEND(problem, "this Oncilla was built without OpenSSL. Install its headers (libssl-dev on Debian), "
                      "and run `gem pristine oncilla`");
  return NULL;
}

onc_tls_context *onc_tls_context_retain(onc_tls_context *context) { return context; }

void onc_tls_context_release(onc_tls_context *context) { (void)context; }

#endif
