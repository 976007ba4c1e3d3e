/* Carries responses from their writers to the I/O thread, without any framing, and progress back. */
#ifndef ONC_EXCHANGE_RESPONSE_QUEUE_H
#define ONC_EXCHANGE_RESPONSE_QUEUE_H

#include <pthread.h>

#include "http/response.h"
#include "io/output.h"

/* What follows the last byte that has been posted. */
typedef enum { ONC_END_OPEN, ONC_END_COMPLETE, ONC_END_ABORT, ONC_END_HIJACK } onc_ending;

/* What has been posted of one response and not yet collected. */
typedef struct {
  onc_buffer hints;      /* The field lines of each 103 response, each set followed by a NUL. */
  onc_response response; /* Its status is zero before the head. */
  onc_output bytes;      /* The head's field lines, and then the body. */
  onc_ending ending;
} onc_posted;

/* One response's way through the queue. Under the queue's lock. The atomics can be read without it. */
typedef struct {
  onc_link link;
  onc_posted posted;
  bool streamed; /* It has been open-ended. */
  _Atomic uint64_t unsent;
  _Atomic onc_time waiting_since; /* Since when the writer has waited with no progress, or zero. */
  uint64_t awaited;               /* The writer waits for `unsent` to be less, */
  pthread_cond_t *wake;           /* on this. */
  atomic_bool open_ended;         /* The response has begun, and may never end. */
  atomic_bool closed;             /* The I/O thread is done with it. */
  atomic_bool interrupted;        /* The writer should stop waiting. */
} onc_response_channel;

/* What a writer posts: bytes, then a range of a file, then the ending. Each may be absent. */
typedef struct {
  const onc_response *response; /* As it now stands. NULL before its head. */
  onc_buffer *bytes;            /* Emptied by posting. */
  onc_file *file;
  uint64_t offset, len;
  onc_ending ending;
  bool open_ended;
} onc_response_part;

typedef struct {
  pthread_mutex_t lock;    /* Only that of the open files is taken while it is held. */
  onc_link arrived, batch; /* Channels with something to collect, before and after `begin_batch`. */
} onc_response_queue;

void onc_response_queue_init(onc_response_queue *queue);
void onc_response_queue_destroy(onc_response_queue *queue);
/* For memory that is all zeroes. */
void onc_response_channel_init(onc_response_channel *channel, onc_budget *memory);
void onc_posted_destroy(onc_posted *posted);

/* The writer. False if the part will never reach the client. Waking the I/O thread is up to the caller. */
bool onc_response_queue_post(onc_response_queue *queue, onc_response_channel *channel,
                             onc_response_part part);
/* Drops the hint if `limit` bytes of them wait already. */
void onc_response_queue_hint(onc_response_queue *queue, onc_response_channel *channel, onc_slice lines,
                             uint64_t limit);
/* Waits until fewer than `unsent` bytes are, or the channel is closed. False if interrupted first. */
bool onc_response_queue_await(onc_response_queue *queue, onc_response_channel *channel, uint64_t unsent);

/* Any thread. Ends the response with what has been posted, unless it has ended. */
void onc_response_queue_abort(onc_response_queue *queue, onc_response_channel *channel);
/* Any thread. Sets `interrupted`, which the writer clears. */
void onc_response_queue_interrupt(onc_response_queue *queue, onc_response_channel *channel);

/* The I/O thread. `next` yields each channel that had arrived by `begin_batch`, so that a fast writer cannot
 * keep the thread from its other work. */
void onc_response_queue_begin_batch(onc_response_queue *queue);
onc_response_channel *onc_response_queue_next(onc_response_queue *queue);
/* Initialises `into`, which the caller destroys. */
void onc_response_queue_collect(onc_response_queue *queue, onc_response_channel *channel, onc_posted *into);
bool onc_response_queue_has_ending(onc_response_queue *queue, const onc_response_channel *channel);
void onc_response_queue_report_sent(onc_response_queue *queue, onc_response_channel *channel, uint64_t sent);
/* Refuses all further parts, and ends the writer's wait. */
void onc_response_queue_close(onc_response_queue *queue, onc_response_channel *channel);
/* The same, unless the response has begun or ended. Returns whether it did. */
bool onc_response_queue_cancel_unless_started(onc_response_queue *queue, onc_response_channel *channel);

#endif
