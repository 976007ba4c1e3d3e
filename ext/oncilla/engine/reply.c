#include "engine/reply.h"

#include "engine/loop.h"
#include "engine/state.h"

/* How much of a large piece moves between two looks at the client, the disk and interrupts. */
#define STEP ((size_t)128 * 1024)
/* So much may stay unsent for each client when there is no room for it anywhere. */
#define SMALL_REST ((uint64_t)8 * 1024)
/* A request this short costs less than waking the I/O thread for it. */
#define QUICK_REQUEST (200 * ONC_MICROSECOND)
#define SPILL_FILE_SIZE ((uint64_t)16 * 1024 * 1024)

/* A download without a length is expected to end; any other body without one is not. */
static bool open_ended(const onc_reply *reply) {
  return reply->begun && reply->response.length == ONC_LENGTH_UNKNOWN && !reply->response.download;
}

static onc_cut choose_cut(const onc_reply *reply) {
  const onc_response *response = &reply->response;
  return response->framing == ONC_FRAME_RAW && !response->app_chunks ? ONC_CUT_RESET : ONC_CUT_CLOSE;
}

static onc_time delivery_deadline(onc_exchange *exchange, onc_ending ending) {
  if (ending != ONC_END_KEEP || !onc_dispatcher_backlogged(&exchange->engine->dispatcher)) return 0;
  onc_time now = onc_now();
  return now - exchange->job.started < QUICK_REQUEST ? now + ONC_BATCH_DELAY : 0;
}

static bool post(onc_exchange *exchange, onc_parcel parcel) {
  onc_reply *reply = &exchange->reply;
  reply->committed = reply->begun;
  if (reply->begun || parcel.ending != ONC_END_OPEN)
    atomic_store_explicit(&exchange->answered, true, memory_order_relaxed);
  parcel.open_ended = parcel.ending == ONC_END_HIJACK || (parcel.ending == ONC_END_OPEN && open_ended(reply));
  parcel.cut = choose_cut(reply);
  if (reply->begun) parcel.summary = (onc_summary){reply->response.status, reply->response.body_bytes, false};
  if (reply->begun && parcel.ending == ONC_END_OPEN)
    atomic_store_explicit(&exchange->progressed, onc_now(), memory_order_relaxed);
  bool posted = onc_mailbox_post(&exchange->engine->mailbox, exchange, parcel);
  onc_alarm_set(&exchange->engine->alarm, delivery_deadline(exchange, parcel.ending));
  return posted;
}

static bool post_draft(onc_exchange *exchange, onc_ending ending) {
  return post(exchange, (onc_parcel){.bytes = &exchange->reply.draft, .ending = ending});
}

void onc_reply_hint(onc_exchange *exchange, onc_slice interim) {
  /* RFC 9110 15.2: an HTTP/1.0 client would take it for the response. */
  if (exchange->reply.begun || !exchange->request.http11) return;
  if (atomic_load(&exchange->unsent) > exchange->engine->outputs.threshold) return;
  onc_buffer_append(&exchange->reply.draft, interim);
  post_draft(exchange, ONC_END_OPEN);
}

void onc_reply_begin(onc_exchange *exchange, int status) {
  onc_reply *reply = &exchange->reply;
  onc_buffer_destroy(&reply->draft);
  reply->begun = true;
  reply->piece_left = 0;
  onc_response_begin(&reply->response, &reply->draft, status);
}

void onc_reply_add_field(onc_exchange *exchange, onc_slice name, onc_slice value) {
  onc_response_add_field(&exchange->reply.response, &exchange->reply.draft, name, value);
}

void onc_reply_end_head(onc_exchange *exchange, uint64_t body_length, bool hijacked) {
  bool draining =
      atomic_load(&exchange->engine->ordered_phase) >= (exchange->secure ? ONC_RETIRING : ONC_DRAINING);
  onc_response_terms terms = {.body_length = body_length,
                              .may_keep_alive = !exchange->last && (!draining || exchange->pipelined),
                              .hijacked = hijacked,
                              .date = time(NULL)};
  exchange->reply.paced = body_length == ONC_LENGTH_UNKNOWN;
  onc_response_end_head(&exchange->reply.response, &exchange->reply.draft, &exchange->request, terms);
}

size_t onc_reply_open_piece(onc_exchange *exchange, size_t len) {
  onc_reply *reply = &exchange->reply;
  /* An interrupted write has left a hole in the body. */
  if (reply->piece_left > 0) onc_reply_abort(exchange);
  reply->piece_left = onc_response_open_piece(&reply->response, &reply->draft, len);
  return (size_t)reply->piece_left;
}

static void add_to_draft(onc_reply *reply, onc_slice bytes) {
  if (bytes.len == 0) return;
  onc_buffer_append(&reply->draft, bytes);
  reply->piece_left -= bytes.len;
  if (reply->piece_left == 0) onc_response_close_piece(&reply->response, &reply->draft);
}

/* What may be waiting in memory for one client. */
static uint64_t memory_allowance(const onc_exchange *exchange) {
  const onc_settings *settings = &exchange->engine->settings;
  bool capped = exchange->reply.paced && settings->stream_buffer_limit < settings->spool_threshold;
  return capped ? settings->stream_buffer_limit : settings->spool_threshold;
}

static bool fits_in_memory(onc_exchange *exchange, size_t more) {
  uint64_t len = (uint64_t)exchange->reply.draft.len + more;
  return atomic_load(&exchange->unsent) + len <= memory_allowance(exchange) &&
         onc_budget_has_room(&exchange->engine->outputs.memory, len);
}

/* Posts the draft by way of a file. False if the disk has no room for it. */
static bool spill_draft(onc_exchange *exchange) {
  onc_reply *reply = &exchange->reply;
  /* A file frees its space only as a whole, so one that is mostly delivered makes way for another. */
  if (reply->spill && reply->spill->size > SPILL_FILE_SIZE &&
      atomic_load(&exchange->unsent) < reply->spill->size / 2) {
    onc_file_release(reply->spill);
    reply->spill = NULL;
  }
  if (!reply->spill) reply->spill = onc_spool_open(&exchange->engine->outputs);
  if (!reply->spill || reply->draft.failed || !onc_file_append(reply->spill, onc_buffer_slice(&reply->draft)))
    return false;

  uint64_t len = reply->draft.len;
  reply->draft.len = 0;
  post(exchange, (onc_parcel){.file = reply->spill, .offset = reply->spill->size - len, .len = len});
  return true;
}

/* Moves the draft on: to memory, else to disk, else at the client's pace. False if interrupted. */
static bool store_draft(onc_exchange *exchange) {
  onc_engine *engine = exchange->engine;
  if (exchange->reply.paced &&
      !onc_mailbox_await(&engine->mailbox, exchange, engine->settings.stream_buffer_limit + 1))
    return false;
  if (!fits_in_memory(exchange, 0)) {
    if (spill_draft(exchange)) return true;
    if (!onc_mailbox_await(&engine->mailbox, exchange, STEP)) return false;
  }
  post_draft(exchange, ONC_END_OPEN);
  /* Threads are few and connections are not, so what exceeds the cap must keep its thread. */
  return onc_budget_has_room(&engine->outputs.memory, 0) ||
         onc_mailbox_await(&engine->mailbox, exchange, SMALL_REST);
}

onc_reply_result onc_reply_write(onc_exchange *exchange, onc_slice *bytes, bool may_block) {
  while (!atomic_load(&exchange->hung_up)) {
    if (fits_in_memory(exchange, bytes->len) || (bytes->len == 0 && exchange->reply.draft.len == 0)) {
      add_to_draft(&exchange->reply, onc_slice_take(bytes, bytes->len));
      return ONC_REPLY_DONE;
    }
    if (!may_block || atomic_load(&exchange->interrupted)) return ONC_REPLY_AGAIN;
    add_to_draft(&exchange->reply, onc_slice_take(bytes, STEP));
    if (!store_draft(exchange)) return ONC_REPLY_AGAIN;
  }
  return ONC_REPLY_GONE;
}

void onc_reply_open_file(onc_exchange *exchange, onc_file *file, uint64_t offset, uint64_t len) {
  onc_reply *reply = &exchange->reply;
  len = onc_response_open_piece(&reply->response, &reply->draft, len);
  bool small = len < exchange->engine->outputs.threshold;
  if (!small) onc_file_remember(file, offset, len);
  /* One that the app has just written may be a scratch file, which it will write again. */
  if (small || onc_file_is_recent(file, onc_now() - exchange->job.started)) {
    onc_file_release(reply->source);
    reply->source = file;
    reply->source_at = offset;
    reply->piece_left = len;
    reply->paced = true;
    return;
  }
  post(exchange, (onc_parcel){.bytes = &reply->draft, .file = file, .offset = offset, .len = len});
  onc_response_close_piece(&reply->response, &reply->draft);
  onc_file_release(file);
}

onc_reply_result onc_reply_copy_file(onc_exchange *exchange) {
  onc_reply *reply = &exchange->reply;
  while (reply->piece_left > 0) {
    if (atomic_load(&exchange->hung_up)) return ONC_REPLY_GONE;
    if (atomic_load(&exchange->interrupted)) return ONC_REPLY_AGAIN;
    size_t len = reply->piece_left < STEP ? (size_t)reply->piece_left : STEP;
    if (!onc_buffer_reserve(&reply->draft, len)) return ONC_REPLY_UNREADABLE;
    ssize_t count =
        onc_file_read(reply->source, reply->draft.bytes + reply->draft.len, len, reply->source_at);
    if (count <= 0) return ONC_REPLY_UNREADABLE;
    reply->draft.len += (size_t)count;
    reply->source_at += (size_t)count;
    reply->piece_left -= (size_t)count;
    if (reply->piece_left == 0) onc_response_close_piece(&reply->response, &reply->draft);
    if (!fits_in_memory(exchange, 0) && !store_draft(exchange)) return ONC_REPLY_AGAIN;
  }
  onc_file_release(reply->source);
  reply->source = NULL;
  return ONC_REPLY_DONE;
}

bool onc_reply_flush(onc_exchange *exchange) {
  const onc_buffer *draft = &exchange->reply.draft;
  /* One that has failed is posted too, which ends the response. */
  return draft->len > 0 || draft->failed ? post_draft(exchange, ONC_END_OPEN)
                                         : !atomic_load(&exchange->hung_up);
}

bool onc_reply_end(onc_exchange *exchange) {
  onc_reply *reply = &exchange->reply;
  if (reply->piece_left > 0) return post_draft(exchange, ONC_END_ABORT);
  onc_response_end(&reply->response, &reply->draft);
  return post_draft(exchange, reply->response.keep_alive ? ONC_END_KEEP : ONC_END_CLOSE);
}

void onc_reply_abort(onc_exchange *exchange) {
  atomic_store(&exchange->answered, true);
  onc_mailbox_abort(&exchange->engine->mailbox, exchange);
  onc_alarm_set(&exchange->engine->alarm, 0);
}

onc_reply_result onc_reply_hijack(onc_exchange *exchange) {
  post_draft(exchange, ONC_END_HIJACK);
  if (!onc_mailbox_await(&exchange->engine->mailbox, exchange, 0)) return ONC_REPLY_AGAIN;
  return exchange->hijacked_fd >= 0 ? ONC_REPLY_DONE : ONC_REPLY_GONE;
}

void onc_reply_interrupt(onc_exchange *exchange) {
  onc_mailbox_interrupt(&exchange->engine->mailbox, exchange);
}
