/* A session against OpenSSL's own client, through memory. */
#include "tls/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "support/check.h"
#include "support/identity.h"

typedef struct {
  onc_tls *server;
  SSL *client;
  onc_buffer received;
  onc_tls_state state;
} pair;

static const int versions[] = {TLS1_2_VERSION, TLS1_3_VERSION};

static SSL *open_client(int version) {
  SSL_CTX *context = SSL_CTX_new(TLS_client_method());
  SSL *client = SSL_new(context);
  SSL_CTX_free(context);
  SSL_set_max_proto_version(client, version);
  SSL_set_bio(client, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_connect_state(client);
  return client;
}

/* It checks no dates, so a certificate that has expired stands for one that will have. */
static onc_tls_context *open_context(SSL *client, long seconds_left) {
  BIO *identity = BIO_new(BIO_s_mem());
  identity_create(client, identity, seconds_left);
  onc_slice pem = identity_contents(identity);
  onc_tls_options options = {.certificates = pem,
                             .key = pem,
                             .authorities = pem,
                             .verify = ONC_VERIFY_FORCE_PEER,
                             .verification_flags = "NO_CHECK_TIME"};
  onc_buffer problem = {0};
  onc_tls_context *context = onc_tls_context_create(&options, &problem);
  CHECK_BYTES(onc_buffer_slice(&problem), "");
  BIO_free(identity);
  return context;
}

static pair open_pair(int version) {
  pair both = {.client = open_client(version)};
  onc_tls_context *context = open_context(both.client, 3600);
  both.server = onc_tls_create(context);
  onc_tls_context_release(context); /* A session outlives its listener. */
  return both;
}

static void close_pair(pair *both) {
  onc_tls_destroy(both->server);
  SSL_free(both->client);
  onc_buffer_destroy(&both->received);
}

static void to_client(pair *both, onc_buffer *wire) {
  if (wire->len > 0) BIO_write(SSL_get_rbio(both->client), wire->bytes, (int)wire->len);
  onc_buffer_destroy(wire);
}

/* Delivers what the client has written, in pieces of this size. */
static void to_server(pair *both, size_t size) {
  onc_buffer wire = {0};
  for (onc_slice rest = identity_contents(SSL_get_wbio(both->client)); rest.len > 0;)
    both->state = onc_tls_decrypt(both->server, onc_slice_take(&rest, size), &both->received, &wire);
  (void)BIO_reset(SSL_get_wbio(both->client));
  to_client(both, &wire);
}

static void exchange_flights(pair *both, size_t size) {
  for (int flight = 0; flight < 3; flight++) {
    SSL_do_handshake(both->client);
    to_server(both, size);
  }
}

static pair shake_hands(int version, size_t size) {
  pair both = open_pair(version);
  exchange_flights(&both, size);
  CHECK(SSL_is_init_finished(both.client));
  return both;
}

TEST(holds_nothing_back_however_the_ciphertext_is_cut) {
  static const size_t sizes[] = {1, 2, 5, 6, 100, 16384, 16406, 16413, 1 << 20};
  static char message[40000];
  for (size_t i = 0; i < sizeof message; i++) message[i] = (char)(i % 251);
  for (size_t i = 0; i < 2 * ONC_COUNT(sizes); i++) {
    pair both = shake_hands(versions[i % 2], sizes[i / 2]);
    if (i % 2) SSL_key_update(both.client, SSL_KEY_UPDATE_REQUESTED);
    SSL_write(both.client, message, 1);
    SSL_write(both.client, message + 1, sizeof message - 1);
    to_server(&both, sizes[i / 2]);
    CHECK_EQ(both.state, ONC_TLS_OPEN);
    CHECK_SLICE(onc_buffer_slice(&both.received), ((onc_slice){message, sizeof message}));
    close_pair(&both);
  }
}

TEST(answers_a_client_that_has_ended_and_then_ends_once) {
  for (size_t i = 0; i < ONC_COUNT(versions); i++) {
    pair both = shake_hands(versions[i], 1000);
    SSL_write(both.client, "ping", 4);
    SSL_shutdown(both.client);
    to_server(&both, 1000);
    CHECK_EQ(both.state, ONC_TLS_ENDED);
    CHECK_BYTES(onc_buffer_slice(&both.received), "ping");

    onc_buffer wire = {0};
    CHECK(onc_tls_encrypt(both.server, ONC_LITERAL("pong"), &wire));
    onc_tls_end(both.server, &wire);
    to_client(&both, &wire);
    onc_tls_end(both.server, &wire);
    CHECK_EQ(wire.len, 0);
    char answer[8] = "";
    SSL_read(both.client, answer, sizeof answer);
    CHECK_BYTES(onc_slice_of(answer), "pong");
    CHECK_EQ(SSL_get_error(both.client, SSL_read(both.client, answer, 1)), SSL_ERROR_ZERO_RETURN);
    close_pair(&both);
  }
}

TEST(gives_the_certificate_of_the_client) {
  pair both = shake_hands(TLS1_3_VERSION, 1000);
  onc_buffer der = {0};
  onc_tls_peer_certificate(both.server, &der);
  unsigned char *sent = NULL;
  size_t len = (size_t)i2d_X509(SSL_get_certificate(both.client), &sent);
  CHECK_SLICE(onc_buffer_slice(&der), ((onc_slice){(char *)sent, len}));
  OPENSSL_free(sent);
  onc_buffer_destroy(&der);
  close_pair(&both);
}

TEST(stays_failed_after_a_changed_record_and_leaves_no_error_for_the_next_session) {
  for (size_t i = 0; i < ONC_COUNT(versions); i++) {
    pair both = shake_hands(versions[i], 1000);
    SSL_write(both.client, "ping", 4);
    char *record;
    BIO_get_mem_data(SSL_get_wbio(both.client), &record);
    record[15] ^= 1;
    SSL_write(both.client, "more", 4);
    to_server(&both, 10);
    CHECK_EQ(both.state, ONC_TLS_FAILED);
    CHECK_EQ(both.received.len, 0);
    CHECK(strstr(onc_tls_failure(both.server), "bad record mac") != NULL);
    CHECK_EQ(ERR_peek_error(), 0);
    onc_buffer wire = {0};
    CHECK(!onc_tls_encrypt(both.server, ONC_LITERAL("pong"), &wire));
    close_pair(&both);
  }
}

TEST(survives_an_error_that_something_else_left_on_its_thread) {
  pair both = shake_hands(TLS1_3_VERSION, 1000);
  SSL_write(both.client, "ping", 4);
  ERR_raise(ERR_LIB_SSL, ERR_R_MALLOC_FAILURE);
  to_server(&both, 10);
  CHECK_EQ(both.state, ONC_TLS_OPEN);
  CHECK_BYTES(onc_buffer_slice(&both.received), "ping");
  close_pair(&both);
}

TEST(does_no_finite_field_key_exchange) {
  static const char *const offers[] = {"ffdhe2048", "ffdhe8192", "ffdhe2048:P-256"};
  for (size_t i = 0; i < ONC_COUNT(offers); i++) {
    pair both = {.client = open_client(TLS1_3_VERSION)};
    onc_tls_context *context = open_context(both.client, 3600);
    /* OpenSSL's default has them, but this system's may not. */
    CHECK(SSL_CTX_set1_groups_list((SSL_CTX *)context, "ffdhe2048:ffdhe8192:P-256"));
    both.server = onc_tls_create(context);
    onc_tls_context_release(context);
    CHECK(SSL_set1_groups_list(both.client, offers[i]));
    exchange_flights(&both, 1000);
    bool has_curve = strstr(offers[i], "P-256") != NULL;
    CHECK_EQ(both.state, has_curve ? ONC_TLS_OPEN : ONC_TLS_FAILED);
    if (has_curve) CHECK_EQ(SSL_get_negotiated_group(both.client), NID_X9_62_prime256v1);
    close_pair(&both);
  }
}

static bool resumes(int version, long seconds_left) {
  pair first = {.client = open_client(version)}, second = {.client = open_client(version)};
  onc_tls_context *context = open_context(first.client, seconds_left);
  first.server = onc_tls_create(context);
  second.server = onc_tls_create(context);
  exchange_flights(&first, 1000);
  SSL_read(first.client, &(char){0}, 1); /* TLS 1.3 sends its tickets after the handshake. */
  CHECK(SSL_SESSION_has_ticket(SSL_get_session(first.client)));
  SSL_set_session(second.client, SSL_get_session(first.client));
  exchange_flights(&second, 1000);
  bool resumed = SSL_session_reused(second.client);
  close_pair(&first);
  close_pair(&second);
  onc_tls_context_release(context);
  return resumed;
}

TEST(honours_a_ticket_only_until_the_certificate_of_the_client_expires) {
  for (size_t i = 0; i < ONC_COUNT(versions); i++) {
    CHECK(resumes(versions[i], 3600));
    CHECK(!resumes(versions[i], -30));
  }
}
