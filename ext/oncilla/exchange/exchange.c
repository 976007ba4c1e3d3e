#include "exchange/exchange.h"

#include <stdio.h>
#include <stdlib.h>

#include "io/descriptor.h"

onc_exchange *onc_exchange_create(onc_context *context, const onc_request *request, onc_slice head) {
  onc_exchange *exchange = malloc(sizeof *exchange + head.len);
  if (!exchange) return NULL;
  memset(exchange, 0, sizeof *exchange);
  atomic_init(&exchange->references, 1);
  atomic_init(&exchange->account.parties, 1);
  exchange->context = onc_context_retain(context);
  exchange->request = *request;
  exchange->body.declared = request->content_length;
  exchange->hijack.fd = -1;
  onc_link_init(&exchange->job.link);
  onc_response_channel_init(&exchange->channel, &context->outputs.memory);
  memcpy(exchange->head, head.bytes, head.len);
  return exchange;
}

onc_exchange *onc_exchange_retain(onc_exchange *exchange) {
  atomic_fetch_add_explicit(&exchange->references, 1, memory_order_relaxed);
  return exchange;
}

void onc_exchange_release(onc_exchange *exchange) {
  if (atomic_fetch_sub(&exchange->references, 1) > 1) return;
  onc_upload_destroy(&exchange->body, &exchange->context->uploads);
  onc_buffer_destroy(&exchange->writer.pending);
  onc_file_release(exchange->writer.spill);
  onc_file_release(exchange->writer.source);
  onc_posted_destroy(&exchange->channel.posted);
  onc_close(&exchange->hijack.fd);
  onc_buffer_destroy(&exchange->hijack.read_ahead);
  onc_client_counts_remove(&exchange->context->shared, exchange->context->slot, &exchange->hijack.ticket);
  onc_buffer_destroy(&exchange->run.route);
  onc_buffer_destroy(&exchange->client.certificate);
  onc_context_release(exchange->context);
  free(exchange);
}

int onc_exchange_copy_socket(onc_exchange *exchange) {
  pthread_mutex_lock(&exchange->context->io_lock);
  int fd = atomic_load(&exchange->channel.closed)
               ? -1
               : onc_duplicate(exchange->stream->ops->socket(exchange->stream));
  pthread_mutex_unlock(&exchange->context->io_lock);
  return fd;
}

/* The I/O thread marks a deadline as spent, then the request as late, and only then sets the next deadline.
 */
bool onc_exchange_set_deadline(onc_exchange *exchange, onc_time duration) {
  onc_run *run = &exchange->run;
  onc_time before = atomic_load(&run->deadline), wanted = onc_sooner(onc_now() + duration, ONC_NEVER);
  do {
    if (before == ONC_DEADLINE_SPENT || atomic_load(&run->lateness) != ONC_ON_TIME) return false;
  } while (!atomic_compare_exchange_weak(&run->deadline, &before, wanted));
  atomic_store(&exchange->context->deadline_moved, true);
  onc_wakeup_set(&exchange->context->wakeup, 0);
  return true;
}

void onc_exchange_drop_body(onc_exchange *exchange) {
  onc_upload_drop_memory(&exchange->body, &exchange->context->uploads);
}

const char *onc_exchange_title(const onc_exchange *exchange, char title[ONC_TITLE_SIZE]) {
  onc_span method = exchange->request.method, path = exchange->request.path;
  snprintf(title, ONC_TITLE_SIZE, "%.*s %.*s", (int)method.len, exchange->head + method.at, (int)path.len,
           exchange->head + path.at);
  return title;
}
