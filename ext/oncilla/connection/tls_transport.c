#include "connection/tls_transport.h"

#include <stdlib.h>

#define MOST_UNREAD_ANSWERS ((size_t)64 * 1024)
#define BATCHES_PER_TURN 4

onc_tls_transport *onc_tls_transport_create(onc_tls_context *context, onc_tls_buffers *buffers,
                                            onc_budget *memory) {
  onc_tls_transport *tls = malloc(sizeof *tls);
  if (!tls) return NULL;
  *tls = (onc_tls_transport){.session = onc_tls_create(context), .buffers = buffers};
  onc_output_init(&tls->wire, memory);
  if (tls->session) return tls;
  free(tls);
  return NULL;
}

void onc_tls_transport_destroy(onc_tls_transport *tls) {
  if (!tls) return;
  onc_tls_destroy(tls->session);
  onc_output_destroy(&tls->wire);
  free(tls);
}

/* OpenSSL answers some messages by itself. A client that provokes answers and reads none is not kept. */
bool onc_tls_transport_decrypt(onc_tls_transport *tls, onc_slice *bytes) {
  onc_buffer *plaintext = &tls->buffers->decrypted, answer = {0};
  onc_buffer_clear(plaintext);
  tls->began = true;
  tls->state = onc_tls_decrypt(tls->session, *bytes, plaintext, &answer);
  tls->unread_answers = onc_output_empty(&tls->wire) ? 0 : tls->unread_answers + answer.len;
  *bytes = onc_buffer_slice(plaintext);
  return onc_output_add_bytes(&tls->wire, &answer) && tls->unread_answers <= MOST_UNREAD_ANSWERS;
}

static onc_send_result send_wire(onc_tls_transport *tls, onc_buffer *more, int fd, uint64_t *sent) {
  return onc_output_add_bytes(&tls->wire, more) ? onc_output_send(&tls->wire, fd, sent) : ONC_SEND_FAILED;
}

onc_send_result onc_tls_transport_send(onc_tls_transport *tls, onc_output *plaintext, int fd,
                                       uint64_t *sent) {
  onc_buffer ciphertext = {0};
  for (int batch = 0;; batch++) {
    onc_send_result result = send_wire(tls, &ciphertext, fd, sent);
    if (result != ONC_SENT_ALL || onc_output_empty(plaintext)) return result;
    if (batch == BATCHES_PER_TURN) return ONC_SENT_SOME;
    char *bytes = tls->buffers->unencrypted;
    size_t len = onc_output_read(plaintext, bytes, sizeof tls->buffers->unencrypted);
    if (len > 0 && onc_tls_encrypt(tls->session, (onc_slice){bytes, len}, &ciphertext)) continue;
    onc_buffer_destroy(&ciphertext);
    return ONC_SEND_FAILED;
  }
}

void onc_tls_transport_end(onc_tls_transport *tls, int fd) {
  onc_buffer alert = {0};
  uint64_t sent = 0;
  onc_tls_end(tls->session, &alert);
  if (send_wire(tls, &alert, fd, &sent) == ONC_SEND_FAILED) onc_output_destroy(&tls->wire);
}
