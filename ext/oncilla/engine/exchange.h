/* One request and its response: what the I/O thread and an app thread share. Freed by counting references. */
#ifndef ONC_ENGINE_EXCHANGE_H
#define ONC_ENGINE_EXCHANGE_H

#include "engine/engine.h"
#include "http/response.h"
#include "io/output.h"
#include "io/socket.h"
#include "io/upload.h"
#include "schedule/pool.h"

typedef struct onc_connection onc_connection;

/* What follows the last byte that has been posted. */
typedef enum { ONC_END_OPEN, ONC_END_KEEP, ONC_END_CLOSE, ONC_END_ABORT, ONC_END_HIJACK } onc_ending;

/* How to end a response short of its end. */
typedef enum {
  ONC_CUT_CLOSE, /* Its framing shows that it is incomplete. */
  ONC_CUT_RESET, /* It has no framing, so a close would pass for its end. */
} onc_cut;

/* The writer's own: whichever one thread is writing the response. */
typedef struct {
  onc_response response;
  onc_buffer draft;    /* Written, but not yet posted. */
  uint64_t piece_left; /* Of the piece of body being written. */
  onc_file *spill;
  onc_file *source; /* The file that the piece is being copied from. */
  uint64_t source_at;
  bool paced;     /* The body is not in memory already, so the writer stays within stream_buffer_limit. */
  bool begun;     /* A final status line is in the draft or beyond it. */
  bool committed; /* Part of the final response has been posted. */
  bool busy;      /* A call is in progress that let other threads run. */
} onc_reply;

typedef struct {
  onc_time queue, gvl[ONC_GVL_STATES], cpu, gc;
} onc_timing;

/* How a request that is running stands with its timeout. Only ever advances. */
typedef enum { ONC_ON_TIME, ONC_TIMED_OUT, ONC_OVERDUE } onc_lateness;

/* The response as far as it has been posted. */
typedef struct {
  int status; /* Zero before the final head. */
  uint64_t body_bytes;
  bool streamed; /* It has been open-ended. */
} onc_summary;

typedef struct {
  _Atomic uint32_t references;
  onc_engine *engine;

  /* Constant once queued. */
  onc_request request;
  onc_peer peer;
  bool secure;
  onc_buffer peer_certificate;
  onc_time head_received; /* By this worker. */
  onc_time body_wait;     /* From the end of the head to the end of the body. */
  bool pipelined;         /* Bytes of another request came with it. */
  bool last;              /* Its connection has reached its age. */
  uint32_t hops;          /* How often it has moved between workers. */
  onc_time queued_here;
  uint64_t serial; /* Among the requests of its engine. */

  onc_job job;     /* Under the dispatcher's lock. */
  onc_upload body; /* The I/O thread's until queued, then the app's. */
  onc_reply reply;
  onc_time queue_at_ceiling;     /* Under the dispatcher's lock, and true once it runs. */
  uint64_t seat_number;          /* Constant once it runs. */
  onc_time deadline;             /* Under the dispatcher's lock, while it runs. */
  _Atomic onc_lateness lateness; /* Written under the dispatcher's lock. */

  /* The connection and the app thread, while each has yet to finish. The last one writes the logs. */
  _Atomic uint32_t parties;
  bool in_access_log; /* Set by the I/O thread before it leaves. */
  bool ran;           /* The app thread's until it finishes, as are the next two. */
  onc_timing timing;
  onc_buffer route;

  onc_connection *connection; /* The I/O thread's own, until it hangs up. */

  /* Under the mailbox's lock. The atomic ones can be read without it. */
  onc_link mail_link;
  onc_output posted;
  onc_ending ending;
  onc_summary summary;
  onc_cut cut; /* After what has been posted. Constant once there is an ending. */
  _Atomic uint64_t unsent;
  _Atomic onc_time progressed; /* When the writer last added to a response that goes on, or zero. */
  atomic_bool client_closed;   /* The client has closed its side of the connection. */
  atomic_bool open_ended;      /* The response has begun, and may never end. */
  atomic_bool answered;        /* The writer has begun a response or given up, whether or not anyone heard. */
  atomic_bool hung_up;         /* The I/O thread is done with it. */
  atomic_bool awaited;         /* The writer is waiting for the I/O thread. */
  atomic_bool interrupted;     /* The writer should stop waiting. */

  /* Set before the I/O thread hangs up on a hijack, for the writer to take. */
  int hijacked_fd;
  onc_buffer read_ahead;

  char head[];
} onc_exchange;

/* Copies the head. Returns the first reference, or NULL. */
onc_exchange *onc_exchange_create(onc_connection *connection, const onc_request *request, onc_slice head);
onc_exchange *onc_exchange_retain(onc_exchange *exchange);
void onc_exchange_release(onc_exchange *exchange);

/* Any thread. A duplicate of its socket, or -1 once it has none. Waits for the end of the I/O thread's turn.
 */
int onc_exchange_copy_socket(onc_exchange *exchange);

#define ONC_TITLE_SIZE 200
/* Its method and path, for a log. The query stays out, since it often holds secrets. */
const char *onc_exchange_title(const onc_exchange *exchange, char title[ONC_TITLE_SIZE]);

/* Frees the memory of a body that the app has copied. */
void onc_exchange_drop_body(onc_exchange *exchange);

#endif
