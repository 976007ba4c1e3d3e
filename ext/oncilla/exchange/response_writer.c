#include "exchange/response_writer.h"

/* How much of a large piece moves between two looks at the client, the disk and interrupts. */
#define STEP ((size_t)128 * 1024)
/* So much may stay unsent for each client when there is no room for it anywhere. */
#define SMALL_REST ((uint64_t)8 * 1024)
/* A request this short costs less than waking the I/O thread for it. */
#define QUICK_REQUEST (200 * ONC_MICROSECOND)
#define SPILL_FILE_SIZE ((uint64_t)16 * 1024 * 1024)

static bool begun(const onc_writer *writer) { return writer->response.status != 0; }

/* A download without a length is expected to end; any other body without one is not. */
static bool open_ended(const onc_writer *writer) {
  return begun(writer) && writer->response.length == ONC_LENGTH_UNKNOWN && !writer->response.download;
}

static onc_time delivery_deadline(const onc_exchange *exchange, onc_ending ending) {
  if (ending != ONC_END_COMPLETE || !exchange->request.keep_alive ||
      !onc_slot_backlogged(exchange->context->slot))
    return 0;
  onc_time now = onc_now();
  return now - exchange->job.started < QUICK_REQUEST ? now + ONC_BATCH_DELAY : 0;
}

static bool post(onc_exchange *exchange, onc_response_part part) {
  onc_writer *writer = &exchange->writer;
  bool goes_on = part.ending == ONC_END_OPEN;
  writer->committed = begun(writer);
  if (begun(writer) || !goes_on) atomic_store_explicit(&writer->answered, true, memory_order_relaxed);
  if (begun(writer) && goes_on) atomic_store_explicit(&writer->progressed, onc_now(), memory_order_relaxed);
  part.response = begun(writer) ? &writer->response : NULL;
  part.open_ended = part.ending == ONC_END_HIJACK || (goes_on && open_ended(writer));
  bool posted = onc_response_queue_post(&exchange->context->responses, &exchange->channel, part);
  onc_wakeup_set(&exchange->context->wakeup, delivery_deadline(exchange, part.ending));
  return posted;
}

static bool post_pending(onc_exchange *exchange, onc_ending ending) {
  return post(exchange, (onc_response_part){.bytes = &exchange->writer.pending, .ending = ending});
}

static bool await_fewer_than(onc_exchange *exchange, uint64_t unsent) {
  return onc_response_queue_await(&exchange->context->responses, &exchange->channel, unsent);
}

void onc_writer_hint(onc_exchange *exchange, onc_slice lines) {
  onc_context *context = exchange->context;
  if (begun(&exchange->writer)) return;
  onc_response_queue_hint(&context->responses, &exchange->channel, lines, context->outputs.threshold);
  onc_wakeup_set(&context->wakeup, 0);
}

void onc_writer_begin(onc_exchange *exchange, int status) {
  onc_writer *writer = &exchange->writer;
  onc_buffer_destroy(&writer->pending);
  writer->piece_left = 0;
  onc_response_begin(&writer->response, status);
}

static void note_request_id(onc_account *account, onc_slice id) {
  id = onc_slice_take(&id, sizeof account->id);
  if (account->id_len > 0 || id.len == 0) return;
  memcpy(account->id, id.bytes, id.len);
  account->id_len = (uint32_t)id.len;
}

void onc_writer_add_field(onc_exchange *exchange, onc_slice name, onc_slice value) {
  if (exchange->context->settings.logs_request_id && ONC_SPELLS(name, "x-request-id"))
    note_request_id(&exchange->account, value);
  onc_response_add_field(&exchange->writer.response, &exchange->writer.pending, name, value);
}

void onc_writer_end_head(onc_exchange *exchange, uint64_t body_length, bool hijacked) {
  exchange->writer.paced = body_length == ONC_LENGTH_UNKNOWN;
  onc_response_end_head(&exchange->writer.response, &exchange->request, body_length, hijacked);
}

size_t onc_writer_open_piece(onc_exchange *exchange, size_t len) {
  onc_writer *writer = &exchange->writer;
  /* An interrupted write has left a hole in the body. */
  if (writer->piece_left > 0) onc_writer_abort(exchange);
  writer->piece_left = onc_response_add_to_body(&writer->response, len);
  /* The piece is in memory already, and waiting within it would only keep it there. */
  writer->read_ahead = exchange->context->settings.stream_read_ahead + writer->piece_left;
  return (size_t)writer->piece_left;
}

static void add_to_pending(onc_writer *writer, onc_slice bytes) {
  onc_buffer_append(&writer->pending, bytes);
  onc_response_follow_events(&writer->response, bytes);
  writer->piece_left -= bytes.len;
}

/* A writer that would keep its place while it waits had better finish early. */
static uint64_t unsent_limit(const onc_exchange *exchange) {
  const onc_writer *writer = &exchange->writer;
  uint64_t most = writer->paced ? exchange->context->settings.stream_buffer_limit : ONC_NO_LIMIT;
  bool cheap = writer->paced && atomic_load_explicit(&exchange->job.stream.may_leave, memory_order_relaxed);
  return cheap && writer->read_ahead < most ? writer->read_ahead : most;
}

/* What may be waiting in memory for one client. */
static uint64_t memory_allowance(const onc_exchange *exchange) {
  uint64_t limit = unsent_limit(exchange), threshold = exchange->context->settings.spool_threshold;
  return limit < threshold ? limit : threshold;
}

static bool fits_in_memory(onc_exchange *exchange, size_t more) {
  uint64_t len = (uint64_t)exchange->writer.pending.len + more;
  return atomic_load(&exchange->channel.unsent) + len <= memory_allowance(exchange) &&
         onc_budget_has_room(&exchange->context->outputs.memory, len);
}

/* Posts what is pending by way of a file. False if the disk has no room for it. */
static bool spill_pending(onc_exchange *exchange) {
  onc_writer *writer = &exchange->writer;
  /* A file frees its space only as a whole, so one that is mostly delivered makes way for another. */
  if (writer->spill && writer->spill->size > SPILL_FILE_SIZE &&
      atomic_load(&exchange->channel.unsent) < writer->spill->size / 2) {
    onc_file_release(writer->spill);
    writer->spill = NULL;
  }
  if (!writer->spill) writer->spill = onc_spool_open(&exchange->context->outputs);
  if (!writer->spill || writer->pending.failed ||
      !onc_file_append(writer->spill, onc_buffer_slice(&writer->pending)))
    return false;

  uint64_t len = writer->pending.len;
  writer->pending.len = 0;
  post(exchange, (onc_response_part){.file = writer->spill, .offset = writer->spill->size - len, .len = len});
  return true;
}

/* Moves what is pending on: to memory, else to disk, else at the client's pace. False if interrupted. */
static bool store_pending(onc_exchange *exchange) {
  onc_context *context = exchange->context;
  uint64_t limit = unsent_limit(exchange), pending = exchange->writer.pending.len;
  uint64_t room = limit > pending ? limit - pending : 0;
  /* It goes on with room to spare, so as not to be woken for each packet. */
  uint64_t spare = room / 2 < STEP ? room / 2 : STEP;
  if (atomic_load(&exchange->channel.unsent) > room && !await_fewer_than(exchange, room - spare + 1))
    return false;
  if (!fits_in_memory(exchange, 0)) {
    if (spill_pending(exchange)) return true;
    if (!await_fewer_than(exchange, STEP)) return false;
  }
  post_pending(exchange, ONC_END_OPEN);
  /* Threads are few and connections are not, so what exceeds the cap must keep its thread. */
  return onc_budget_has_room(&context->outputs.memory, 0) || await_fewer_than(exchange, SMALL_REST);
}

onc_writer_result onc_writer_write(onc_exchange *exchange, onc_slice *bytes, bool may_block) {
  while (!atomic_load(&exchange->channel.closed)) {
    if (fits_in_memory(exchange, bytes->len) || (bytes->len == 0 && exchange->writer.pending.len == 0)) {
      add_to_pending(&exchange->writer, onc_slice_take(bytes, bytes->len));
      return ONC_WRITER_DONE;
    }
    if (!may_block || atomic_load(&exchange->channel.interrupted)) return ONC_WRITER_AGAIN;
    add_to_pending(&exchange->writer, onc_slice_take(bytes, STEP));
    if (!store_pending(exchange)) return ONC_WRITER_AGAIN;
  }
  return ONC_WRITER_GONE;
}

bool onc_writer_write_if_room(onc_exchange *exchange, onc_slice bytes) {
  if (atomic_load(&exchange->channel.unsent) > 0 && !fits_in_memory(exchange, bytes.len)) return false;
  add_to_pending(&exchange->writer, onc_slice_take(&bytes, onc_writer_open_piece(exchange, bytes.len)));
  return true;
}

static void become_stream(onc_writer *writer) {
  atomic_store_explicit(&writer->streams, writer->response.event_stream ? ONC_EVENT_STREAM : ONC_STREAM,
                        memory_order_relaxed);
}

void onc_writer_open_file(onc_exchange *exchange, onc_file *file, uint64_t offset, uint64_t len) {
  onc_writer *writer = &exchange->writer;
  len = onc_response_add_to_body(&writer->response, len);
  bool small = len < exchange->context->outputs.threshold;
  if (!small) {
    onc_file_remember(file, offset, len);
    become_stream(writer);
  }
  /* One that the app has just written may be a scratch file, which it will write again. */
  if (small || onc_file_is_recent(file, onc_now() - exchange->job.started)) {
    onc_file_release(writer->source);
    writer->source = file;
    writer->source_at = offset;
    writer->piece_left = len;
    writer->paced = true;
    writer->read_ahead = ONC_NO_LIMIT; /* The sooner it is copied, the less can happen to it. */
    return;
  }
  post(exchange, (onc_response_part){.bytes = &writer->pending, .file = file, .offset = offset, .len = len});
  onc_file_release(file);
}

onc_writer_result onc_writer_copy_file(onc_exchange *exchange) {
  onc_writer *writer = &exchange->writer;
  onc_buffer *pending = &writer->pending;
  while (writer->piece_left > 0) {
    if (atomic_load(&exchange->channel.closed)) return ONC_WRITER_GONE;
    if (atomic_load(&exchange->channel.interrupted)) return ONC_WRITER_AGAIN;
    size_t len = writer->piece_left < STEP ? (size_t)writer->piece_left : STEP;
    if (!onc_buffer_reserve(pending, len)) return ONC_WRITER_UNREADABLE;
    ssize_t count = onc_file_read(writer->source, pending->bytes + pending->len, len, writer->source_at);
    if (count <= 0) return ONC_WRITER_UNREADABLE;
    pending->len += (size_t)count;
    writer->source_at += (size_t)count;
    writer->piece_left -= (size_t)count;
    if (!fits_in_memory(exchange, 0) && !store_pending(exchange)) return ONC_WRITER_AGAIN;
  }
  onc_file_release(writer->source);
  writer->source = NULL;
  return ONC_WRITER_DONE;
}

bool onc_writer_flush(onc_exchange *exchange) {
  onc_writer *writer = &exchange->writer;
  become_stream(writer);
  /* A head may have no fields. Bytes that failed are posted too, which ends the response. */
  bool has_news = writer->pending.len > 0 || writer->pending.failed || (begun(writer) && !writer->committed);
  return has_news ? post_pending(exchange, ONC_END_OPEN) : !atomic_load(&exchange->channel.closed);
}

bool onc_writer_end(onc_exchange *exchange) {
  return post_pending(exchange, exchange->writer.piece_left > 0 ? ONC_END_ABORT : ONC_END_COMPLETE);
}

void onc_writer_end_with(onc_exchange *exchange, onc_file *file, uint64_t offset, uint64_t len) {
  onc_writer *writer = &exchange->writer;
  post(exchange, (onc_response_part){.bytes = &writer->pending,
                                     .file = file,
                                     .offset = offset,
                                     .len = onc_response_add_to_body(&writer->response, len),
                                     .ending = ONC_END_COMPLETE});
}

void onc_writer_abort(onc_exchange *exchange) {
  atomic_store(&exchange->writer.answered, true);
  onc_response_queue_abort(&exchange->context->responses, &exchange->channel);
  onc_wakeup_set(&exchange->context->wakeup, 0);
}

onc_writer_result onc_writer_hijack(onc_exchange *exchange) {
  post_pending(exchange, ONC_END_HIJACK);
  if (!await_fewer_than(exchange, 0)) return ONC_WRITER_AGAIN;
  return exchange->hijack.fd >= 0 ? ONC_WRITER_DONE : ONC_WRITER_GONE;
}

void onc_writer_interrupt(onc_exchange *exchange) {
  onc_response_queue_interrupt(&exchange->context->responses, &exchange->channel);
}

void onc_writer_answer(onc_exchange *exchange, int status, const char *type, onc_slice text) {
  onc_writer *writer = &exchange->writer;
  onc_response_own_head(&writer->response, &writer->pending, &exchange->request, status, type, text.len);
  add_to_pending(writer, onc_slice_take(&text, onc_writer_open_piece(exchange, text.len)));
  onc_writer_end(exchange);
}
