/* A real engine on a loopback port, with C threads in place of Ruby's, and plain blocking clients. */
#ifndef ONC_TEST_RIG_H
#define ONC_TEST_RIG_H

#include <netinet/in.h>

#include "engine/engine.h"
#include "exchange/response_writer.h"
#include "threads/app_thread.h"

#define RIG_MOST_THREADS 8

typedef void rig_app(onc_exchange *exchange);

typedef struct {
  onc_engine *engine;
  onc_context *context; /* These two are the engine's. */
  onc_dispatcher *dispatcher;
  rig_app *app;
  struct sockaddr_in address;
  int notices[2];
  pthread_mutex_t lock;
  pthread_t threads[RIG_MOST_THREADS];
  size_t thread_count;
} rig;

/* The system's best, unless POLLER is "poll". `rake test:c` runs a program that calls this in both ways. */
const onc_poller_backend *rig_poller(void);
onc_settings rig_settings(const onc_poller_backend *poller);
void rig_start(rig *server, const onc_settings *settings, rig_app *app);
/* The same, as one of the workers of a cluster. Each has its own port. */
void rig_join(rig *server, const onc_settings *settings, rig_app *app, const onc_shared_state *shared);
/* The same in two steps. `shared` and `tls` may be NULL. */
void rig_open(rig *server, const onc_settings *settings, const onc_shared_state *shared,
              onc_tls_context *tls);
void rig_run(rig *server, rig_app *app);
/* Halts the engine, and waits for the app's threads. */
void rig_stop(rig *server);

/* For apps. `rig_write` returns whether the client is still there. */
void rig_begin(onc_exchange *exchange, uint64_t length);
bool rig_write(onc_exchange *exchange, onc_slice bytes);

/* For clients. A read that gets nothing for a long time ends as if at the end of the stream. */
int rig_connect(const rig *server);
void rig_send(int fd, onc_slice bytes);
/* Reads one response that has a Content-Length, and returns its body. The caller destroys it. */
onc_buffer rig_read_body(int fd);
onc_buffer rig_read_to_end(int fd);

#endif
