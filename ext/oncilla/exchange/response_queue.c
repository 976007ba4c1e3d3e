#include "exchange/response_queue.h"

void onc_response_queue_init(onc_response_queue *queue) {
  pthread_mutex_init(&queue->lock, NULL);
  onc_link_init(&queue->arrived);
  onc_link_init(&queue->batch);
}

void onc_response_queue_destroy(onc_response_queue *queue) { pthread_mutex_destroy(&queue->lock); }

void onc_response_channel_init(onc_response_channel *channel, onc_budget *memory) {
  onc_link_init(&channel->link);
  onc_output_init(&channel->posted.bytes, memory);
}

void onc_posted_destroy(onc_posted *posted) {
  if (posted->hints.capacity > 0) onc_buffer_destroy(&posted->hints);
  if (!onc_output_empty(&posted->bytes)) onc_output_destroy(&posted->bytes);
}

static bool deposit(onc_response_channel *channel, onc_response_part part) {
  onc_posted *posted = &channel->posted;
  atomic_fetch_add(&channel->unsent, (part.bytes ? part.bytes->len : 0) + part.len);
  bool whole = (!part.bytes || onc_output_add_bytes(&posted->bytes, part.bytes)) &&
               onc_output_add_range(&posted->bytes, part.file, part.offset, part.len);
  if (whole && part.response) posted->response = *part.response;
  posted->ending = whole ? part.ending : ONC_END_ABORT; /* Nothing may follow a gap. */
  channel->streamed |= part.open_ended;
  atomic_store_explicit(&channel->open_ended, part.open_ended, memory_order_relaxed);
  return whole;
}

/* Puts the channel where the I/O thread will find it, if there is still anything to say on it. */
static bool announce(onc_response_queue *queue, onc_response_channel *channel) {
  if (atomic_load(&channel->closed) || channel->posted.ending != ONC_END_OPEN) return false;
  if (!onc_linked(&channel->link)) onc_list_append(&queue->arrived, &channel->link);
  return true;
}

bool onc_response_queue_post(onc_response_queue *queue, onc_response_channel *channel,
                             onc_response_part part) {
  pthread_mutex_lock(&queue->lock);
  bool posted = announce(queue, channel) && deposit(channel, part);
  pthread_mutex_unlock(&queue->lock);
  if (part.bytes) onc_buffer_destroy(part.bytes);
  return posted;
}

void onc_response_queue_hint(onc_response_queue *queue, onc_response_channel *channel, onc_slice lines,
                             uint64_t limit) {
  onc_buffer *hints = &channel->posted.hints;
  pthread_mutex_lock(&queue->lock);
  if (hints->len <= limit && announce(queue, channel) && onc_buffer_reserve(hints, lines.len + 1)) {
    onc_buffer_append(hints, lines);
    onc_buffer_append(hints, (onc_slice){"", 1});
  }
  pthread_mutex_unlock(&queue->lock);
}

void onc_response_queue_abort(onc_response_queue *queue, onc_response_channel *channel) {
  pthread_mutex_lock(&queue->lock);
  if (announce(queue, channel)) {
    channel->posted.ending = ONC_END_ABORT;
    atomic_store(&channel->open_ended, false);
  }
  pthread_mutex_unlock(&queue->lock);
}

static bool has_reached(const onc_response_channel *channel) {
  return atomic_load(&channel->unsent) < channel->awaited || atomic_load(&channel->closed);
}

bool onc_response_queue_await(onc_response_queue *queue, onc_response_channel *channel, uint64_t unsent) {
  bool reached;
  pthread_cond_t wake;
  pthread_cond_init(&wake, NULL);
  pthread_mutex_lock(&queue->lock);
  channel->wake = &wake;
  channel->awaited = unsent;
  atomic_store(&channel->waiting_since, onc_now());
  while (!(reached = has_reached(channel)) && !atomic_load(&channel->interrupted))
    pthread_cond_wait(&wake, &queue->lock);
  atomic_store(&channel->waiting_since, 0);
  channel->wake = NULL;
  pthread_mutex_unlock(&queue->lock);
  pthread_cond_destroy(&wake);
  return reached;
}

static void wake_writer(onc_response_queue *queue, onc_response_channel *channel) {
  if (atomic_load(&channel->waiting_since) == 0) return;
  pthread_mutex_lock(&queue->lock);
  if (channel->wake) {
    atomic_store(&channel->waiting_since, onc_now());
    if (has_reached(channel) || atomic_load(&channel->interrupted)) pthread_cond_signal(channel->wake);
  }
  pthread_mutex_unlock(&queue->lock);
}

void onc_response_queue_interrupt(onc_response_queue *queue, onc_response_channel *channel) {
  atomic_store(&channel->interrupted, true);
  wake_writer(queue, channel);
}

void onc_response_queue_begin_batch(onc_response_queue *queue) {
  pthread_mutex_lock(&queue->lock);
  onc_list_splice(&queue->batch, &queue->arrived);
  pthread_mutex_unlock(&queue->lock);
}

onc_response_channel *onc_response_queue_next(onc_response_queue *queue) {
  pthread_mutex_lock(&queue->lock);
  onc_link *link = onc_list_shift(&queue->batch);
  pthread_mutex_unlock(&queue->lock);
  return link ? ONC_OWNER(link, onc_response_channel, link) : NULL;
}

static void collect(onc_response_channel *channel, onc_posted *into) {
  onc_unlink(&channel->link);
  *into = channel->posted;
  onc_output_init(&into->bytes, channel->posted.bytes.memory);
  onc_output_move(&into->bytes, &channel->posted.bytes);
  channel->posted.hints = (onc_buffer){0};
}

void onc_response_queue_collect(onc_response_queue *queue, onc_response_channel *channel, onc_posted *into) {
  pthread_mutex_lock(&queue->lock);
  collect(channel, into);
  pthread_mutex_unlock(&queue->lock);
}

bool onc_response_queue_has_ending(onc_response_queue *queue, const onc_response_channel *channel) {
  pthread_mutex_lock(&queue->lock);
  bool ended = channel->posted.ending != ONC_END_OPEN;
  pthread_mutex_unlock(&queue->lock);
  return ended;
}

void onc_response_queue_report_sent(onc_response_queue *queue, onc_response_channel *channel, uint64_t sent) {
  if (sent == 0) return;
  atomic_fetch_sub(&channel->unsent, sent);
  wake_writer(queue, channel);
}

static bool close_channel(onc_response_queue *queue, onc_response_channel *channel, bool even_if_started) {
  onc_posted discarded;
  pthread_mutex_lock(&queue->lock);
  bool closes =
      even_if_started || (channel->posted.response.status == 0 && channel->posted.ending == ONC_END_OPEN);
  if (closes) {
    collect(channel, &discarded);
    atomic_store(&channel->closed, true);
  }
  pthread_mutex_unlock(&queue->lock);
  if (!closes) return false;
  wake_writer(queue, channel);
  onc_posted_destroy(&discarded);
  return true;
}

void onc_response_queue_close(onc_response_queue *queue, onc_response_channel *channel) {
  close_channel(queue, channel, true);
}

bool onc_response_queue_cancel_unless_started(onc_response_queue *queue, onc_response_channel *channel) {
  return close_channel(queue, channel, false);
}
