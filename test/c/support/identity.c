#include "support/identity.h"

#include <openssl/pem.h>

void identity_create(SSL *client, BIO *pem, long seconds_left) {
  EVP_PKEY *key = EVP_EC_gen("P-256");
  X509 *certificate = X509_new();
  X509_NAME *name = X509_get_subject_name(certificate);
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"test", -1, -1, 0);
  X509_set_issuer_name(certificate, name);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -60);
  X509_gmtime_adj(X509_getm_notAfter(certificate), seconds_left);
  X509_set_pubkey(certificate, key);
  X509_sign(certificate, key, EVP_sha256());
  PEM_write_bio_X509(pem, certificate);
  PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL);
  if (client) SSL_use_cert_and_key(client, certificate, key, NULL, 1);
  X509_free(certificate);
  EVP_PKEY_free(key);
}

onc_slice identity_contents(BIO *memory) {
  char *bytes;
  size_t len = (size_t)BIO_get_mem_data(memory, &bytes);
  return (onc_slice){bytes, len};
}

onc_tls_context *identity_context(void) {
  BIO *identity = BIO_new(BIO_s_mem());
  identity_create(NULL, identity, 3600);
  onc_slice pem = identity_contents(identity);
  onc_buffer problem = {0};
  onc_tls_context *context =
      onc_tls_context_create(&(onc_tls_options){.certificates = pem, .key = pem}, &problem);
  onc_buffer_destroy(&problem);
  BIO_free(identity);
  return context;
}
