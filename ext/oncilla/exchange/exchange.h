/* One request and its response: what the I/O thread and an app thread share. Freed by counting references. */
#ifndef ONC_EXCHANGE_EXCHANGE_H
#define ONC_EXCHANGE_EXCHANGE_H

#include "exchange/context.h"
#include "exchange/stream.h"
#include "io/socket.h"
#include "io/upload.h"

typedef struct onc_handler onc_handler;

typedef struct {
  onc_peer peer;
  bool secure;
  onc_buffer certificate;   /* As DER, if one was verified. */
  bool is_proxy;            /* The peer is a trusted one. */
  onc_client_ticket ticket; /* While the request counts for the client behind that. The I/O thread's. */
} onc_client;

typedef struct {
  onc_time head_received; /* By this worker. */
  onc_time queued_here;
  onc_time body_wait; /* From the end of the head to the end of the body. */
  uint32_t hops;      /* How often it has moved between workers. */
  uint64_t serial;    /* Among the whole requests of its server. Zero until it is one. */
} onc_arrival;

/* How a running request stands with its timeout. Only ever advances. */
typedef enum { ONC_ON_TIME, ONC_TIMED_OUT, ONC_OVERDUE } onc_lateness;

/* A deadline that has been acted on, and can no longer be moved. */
#define ONC_DEADLINE_SPENT (ONC_NEVER + 1)

/* Its time on an app thread. That thread writes the plain fields, and others read them once it is done. */
typedef struct {
  uint64_t thread_number;
  onc_time queue_at_ceiling;
  _Atomic onc_time deadline;
  _Atomic onc_lateness lateness; /* Written under the dispatcher's lock. */
  atomic_bool finished;
  onc_timing timing;
  onc_buffer route;
} onc_run;

typedef enum { ONC_NO_STREAM, ONC_STREAM, ONC_EVENT_STREAM } onc_stream_kind;

/* The response writer's state. It belongs to whichever one thread is writing, but for the atomics. */
typedef struct {
  onc_response response; /* Its status is zero until it has begun. */
  onc_buffer pending;    /* Written, but not yet posted. */
  uint64_t piece_left;   /* Of the piece of body being written. */
  onc_file *spill;
  onc_file *source; /* The file that the piece is being copied from. */
  uint64_t source_at;
  bool paced;          /* The body is not in memory already, so it stays within stream_buffer_limit. */
  uint64_t read_ahead; /* Or within this, if waiting costs no place under the ceiling. */
  bool committed;      /* Part of the response has been posted. */
  bool busy;           /* A call is in progress that let other threads run. */
  _Atomic onc_stream_kind streams; /* Once it has sent a piece, and may wait before the next. */
  atomic_bool answered;        /* It has begun a response or given up, whether or not the client is there. */
  _Atomic onc_time progressed; /* When it last added to a response that goes on, or zero. */
} onc_writer;

/* Set before the channel closes on a hijack, for the writer to take. */
typedef struct {
  int fd;
  onc_buffer read_ahead;
  onc_client_ticket ticket; /* The socket goes on counting for its client. */
} onc_hijack;

typedef struct {
  _Atomic uint32_t parties; /* The stream and the app thread, until each is done. The last writes the logs. */
  int refused_with;         /* The status that the access log has for it already, or zero. */
  _Atomic uint32_t id_len;  /* Of the response's X-Request-Id, once `id` has it for good. */
  char id[ONC_LONGEST_ID];
} onc_account;

/* Only ever advances, and from WANTED only on the request's thread. */
typedef enum {
  ONC_CACHE_BYPASSED,
  ONC_CACHE_HIT,
  ONC_CACHE_WANTED,
  ONC_CACHE_STORED,
  ONC_CACHE_UNSTORABLE
} onc_cache_state;

typedef struct {
  _Atomic onc_cache_state state;
  uint32_t url_version;
  struct onc_flight *flight; /* Others may wait for its response. The I/O thread's. */
} onc_cache_lookup;

typedef struct {
  _Atomic uint32_t references;
  onc_context *context;

  /* Constant once the request is whole. */
  onc_request request;
  onc_client client;
  onc_arrival arrival;

  /* The I/O thread's, until it closes the channel. */
  onc_stream *stream;
  onc_handler *handler;
  onc_time streaming;        /* Since when it counts among the open streams, or zero. */
  onc_handler *observer;     /* Is told when it closes. May be NULL. */
  atomic_bool client_closed; /* Its side of the connection. Any thread may ask. */

  onc_upload body; /* The I/O thread's until the request is whole, then the handler's. */
  onc_cache_lookup cache;
  onc_cost_key cost_key;
  onc_job job; /* Under the dispatcher's lock. */
  onc_run run;
  onc_writer writer;
  onc_response_channel channel;
  onc_hijack hijack;
  onc_account account;
  char head[];
} onc_exchange;

/* Copies the head. Returns the first reference, or NULL. */
onc_exchange *onc_exchange_create(onc_context *context, const onc_request *request, onc_slice head);
onc_exchange *onc_exchange_retain(onc_exchange *exchange);
void onc_exchange_release(onc_exchange *exchange);

/* Any thread. A duplicate of its socket, or -1 once it has none. Waits for the end of the I/O thread's turn.
 */
int onc_exchange_copy_socket(onc_exchange *exchange);
/* Any thread. Gives a running request so much time from now. False if its deadline has struck. */
bool onc_exchange_set_deadline(onc_exchange *exchange, onc_time duration);
/* Frees the memory of a body that the app has copied. */
void onc_exchange_drop_body(onc_exchange *exchange);

#define ONC_TITLE_SIZE 200
/* Its method and path, for a log. The query stays out, since it often holds secrets. */
const char *onc_exchange_title(const onc_exchange *exchange, char title[ONC_TITLE_SIZE]);

static inline onc_slice onc_exchange_fields(const onc_exchange *exchange) {
  return onc_span_in(exchange->head, exchange->request.fields);
}

static inline onc_exchange *onc_exchange_of(onc_job *job) {
  return job ? ONC_OWNER(job, onc_exchange, job) : NULL;
}

#endif
