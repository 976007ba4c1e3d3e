#include "engine/loop.h"

#include "base/thread.h"
#include "connection/connection.h"
#include "exchange/accounting.h"
#include "io/descriptor.h"

static int await_events(onc_loop *loop, onc_time deadline, onc_event events[ONC_POLLER_BATCH]) {
  onc_context *context = loop->reactor.context;
  pthread_mutex_unlock(&context->io_lock);
  /* Last of all, because on a shared core the thread that this wakes may run at once. */
  if (loop->worker) deadline = onc_sooner(deadline, onc_dispatcher_tick(loop->worker->dispatcher));
  deadline = onc_wakeup_before_sleep(&context->wakeup, deadline);
  int count = onc_poller_wait(loop->reactor.poller, deadline - onc_now(), events);
  pthread_mutex_lock(&context->io_lock);
  onc_wakeup_after_sleep(&context->wakeup);
  loop->reactor.now = onc_now();
  return count;
}

static void deliver_responses(onc_response_queue *responses) {
  onc_response_queue_begin_batch(responses);
  for (onc_response_channel *channel; (channel = onc_response_queue_next(responses));) {
    onc_exchange *exchange = ONC_OWNER(channel, onc_exchange, channel);
    if (!exchange->streaming && atomic_load_explicit(&exchange->writer.streams, memory_order_relaxed)) {
      onc_account_stream(exchange);
      if (exchange->handler->streams) exchange->handler->streams(exchange->handler, exchange);
    }
    exchange->stream->ops->respond(exchange->stream);
  }
}

/* Returns when the next is due. */
static onc_time turn(onc_loop *loop, onc_time due) {
  onc_reactor *reactor = &loop->reactor;
  onc_event events[ONC_POLLER_BATCH];
  int count = await_events(loop, due, events);
  deliver_responses(&reactor->context->responses);
  for (int i = 0; i < count; i++)
    if (events[i].watch->added) events[i].watch->ready(events[i].watch, events[i].events);
  onc_connections_expire(reactor);
  onc_listeners_advance(&loop->listeners);
  onc_drain_advance(&loop->drain, &loop->listeners);
  onc_connections_flush(reactor);
  due = loop->worker ? onc_worker_advance(loop->worker, reactor->now) : ONC_NEVER;
  onc_connections_free_closed(reactor);
  return onc_sooner(due, onc_sooner(loop->listeners.accept_again, onc_reactor_deadline(reactor)));
}

void *onc_loop_run(void *argument) {
  onc_loop *loop = argument;
  onc_thread_name(loop->worker ? "oncilla io" : "oncilla probes");
  pthread_mutex_lock(&loop->reactor.context->io_lock);
  for (onc_time due = 0; loop->reactor.phase != ONC_HALTING;) due = turn(loop, due);
  pthread_mutex_unlock(&loop->reactor.context->io_lock);
  return NULL;
}

/* The poller's contents are shared with the parent, and any lock may be held for ever. */
void onc_loop_after_fork(onc_loop *loop) {
  onc_reactor *reactor = &loop->reactor;
  ONC_EACH(link, &reactor->connections) {
    onc_connection *connection = onc_connection_at(link);
    onc_session *session = connection->session;
    onc_close(&connection->watch.fd);
    if (session && session->protocol->after_fork) session->protocol->after_fork(session);
  }
  onc_listeners_after_fork(&loop->listeners);
  if (reactor->poller) reactor->poller->backend->destroy(reactor->poller);
  onc_wakeup_destroy(&reactor->context->wakeup);
  onc_context_close_descriptors(reactor->context);
}
