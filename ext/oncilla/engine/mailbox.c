#include "engine/mailbox.h"

void onc_mailbox_init(onc_mailbox *mailbox) {
  pthread_mutex_init(&mailbox->lock, NULL);
  pthread_cond_init(&mailbox->progress, NULL);
  onc_link_init(&mailbox->arrived);
  onc_link_init(&mailbox->opened);
}

void onc_mailbox_destroy(onc_mailbox *mailbox) {
  pthread_cond_destroy(&mailbox->progress);
  pthread_mutex_destroy(&mailbox->lock);
}

static bool deposit(onc_exchange *exchange, onc_parcel parcel) {
  atomic_fetch_add(&exchange->unsent, (parcel.bytes ? parcel.bytes->len : 0) + parcel.len);
  bool whole = (!parcel.bytes || onc_output_add_bytes(&exchange->posted, parcel.bytes)) &&
               onc_output_add_range(&exchange->posted, parcel.file, parcel.offset, parcel.len);
  parcel.summary.streamed = exchange->summary.streamed || parcel.open_ended;
  exchange->summary = parcel.summary;
  /* Nothing may follow a gap. */
  exchange->ending = whole ? parcel.ending : ONC_END_ABORT;
  exchange->cut = whole ? parcel.cut : ONC_CUT_RESET;
  atomic_store_explicit(&exchange->open_ended, parcel.open_ended, memory_order_relaxed);
  return whole;
}

/* Puts the exchange where the I/O thread will find it, if there is still anything to say about it. */
static bool announce(onc_mailbox *mailbox, onc_exchange *exchange) {
  if (atomic_load(&exchange->hung_up) || exchange->ending != ONC_END_OPEN) return false;
  if (!onc_linked(&exchange->mail_link)) onc_list_append(&mailbox->arrived, &exchange->mail_link);
  return true;
}

bool onc_mailbox_post(onc_mailbox *mailbox, onc_exchange *exchange, onc_parcel parcel) {
  pthread_mutex_lock(&mailbox->lock);
  bool posted = announce(mailbox, exchange) && deposit(exchange, parcel);
  pthread_mutex_unlock(&mailbox->lock);
  if (parcel.bytes) onc_buffer_destroy(parcel.bytes);
  return posted;
}

void onc_mailbox_abort(onc_mailbox *mailbox, onc_exchange *exchange) {
  pthread_mutex_lock(&mailbox->lock);
  if (announce(mailbox, exchange)) {
    exchange->ending = ONC_END_ABORT;
    atomic_store(&exchange->open_ended, false);
  }
  pthread_mutex_unlock(&mailbox->lock);
}

bool onc_mailbox_await(onc_mailbox *mailbox, onc_exchange *exchange, uint64_t unsent) {
  bool reached;
  pthread_mutex_lock(&mailbox->lock);
  atomic_store(&exchange->awaited, true);
  while (!(reached = atomic_load(&exchange->unsent) < unsent || atomic_load(&exchange->hung_up)) &&
         !atomic_load(&exchange->interrupted))
    pthread_cond_wait(&mailbox->progress, &mailbox->lock);
  atomic_store(&exchange->awaited, false);
  pthread_mutex_unlock(&mailbox->lock);
  return reached;
}

static void wake_writer(onc_mailbox *mailbox, onc_exchange *exchange) {
  if (!atomic_load(&exchange->awaited)) return;
  pthread_mutex_lock(&mailbox->lock);
  pthread_cond_broadcast(&mailbox->progress);
  pthread_mutex_unlock(&mailbox->lock);
}

void onc_mailbox_interrupt(onc_mailbox *mailbox, onc_exchange *exchange) {
  atomic_store(&exchange->interrupted, true);
  wake_writer(mailbox, exchange);
}

void onc_mailbox_open(onc_mailbox *mailbox) {
  pthread_mutex_lock(&mailbox->lock);
  onc_list_splice(&mailbox->opened, &mailbox->arrived);
  pthread_mutex_unlock(&mailbox->lock);
}

onc_exchange *onc_mailbox_next(onc_mailbox *mailbox) {
  pthread_mutex_lock(&mailbox->lock);
  onc_link *link = onc_list_shift(&mailbox->opened);
  pthread_mutex_unlock(&mailbox->lock);
  return link ? ONC_OWNER(link, onc_exchange, mail_link) : NULL;
}

static void collect(onc_exchange *exchange, onc_output *output) {
  onc_unlink(&exchange->mail_link);
  onc_output_move(output, &exchange->posted);
}

onc_ending onc_mailbox_collect(onc_mailbox *mailbox, onc_exchange *exchange, onc_output *output) {
  pthread_mutex_lock(&mailbox->lock);
  collect(exchange, output);
  onc_ending ending = exchange->ending;
  pthread_mutex_unlock(&mailbox->lock);
  return ending;
}

void onc_mailbox_report(onc_mailbox *mailbox, onc_exchange *exchange, uint64_t sent) {
  if (sent == 0) return;
  /* The count can include an interim response of the server's own, which was never posted. */
  uint64_t unsent = atomic_load(&exchange->unsent);
  atomic_fetch_sub(&exchange->unsent, sent < unsent ? sent : unsent);
  wake_writer(mailbox, exchange);
}

onc_cut onc_mailbox_seal(onc_mailbox *mailbox, onc_exchange *exchange, onc_output *output) {
  pthread_mutex_lock(&mailbox->lock);
  collect(exchange, output);
  onc_cut cut = exchange->cut;
  atomic_store(&exchange->hung_up, true);
  pthread_mutex_unlock(&mailbox->lock);
  wake_writer(mailbox, exchange);
  return cut;
}

bool onc_mailbox_forestall(onc_mailbox *mailbox, onc_exchange *exchange, onc_output *output) {
  pthread_mutex_lock(&mailbox->lock);
  bool in_time = exchange->summary.status == 0 && exchange->ending == ONC_END_OPEN;
  if (in_time) {
    collect(exchange, output);
    atomic_store(&exchange->hung_up, true);
  }
  pthread_mutex_unlock(&mailbox->lock);
  wake_writer(mailbox, exchange);
  return in_time;
}

void onc_mailbox_hang_up(onc_mailbox *mailbox, onc_exchange *exchange) {
  onc_output discarded;
  onc_output_init(&discarded, exchange->posted.memory);
  onc_mailbox_seal(mailbox, exchange, &discarded);
  onc_output_destroy(&discarded);
}
