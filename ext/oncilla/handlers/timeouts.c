#include "handlers/timeouts.h"

#include "exchange/accounting.h"
#include "log/route.h"
#include "threads/deadlines.h"

/* Longer than a query that a stream makes in passing. */
#define LONG_LOAN ONC_SECOND
#define LIMIT_NOTICE_INTERVAL (60 * ONC_SECOND)

void onc_timeouts_watch(onc_timeouts *timeouts, const onc_exchange *exchange) {
  const onc_settings *settings = &exchange->context->settings;
  onc_time first = onc_sooner(exchange->job.arrived + settings->queue_timeout,
                              exchange->arrival.queued_here + settings->request_timeout);
  timeouts->due = onc_sooner(timeouts->due, first);
}

static void refuse(onc_exchange *exchange, onc_refusal refusal) {
  exchange->stream->ops->refuse(exchange->stream, refusal);
}

static onc_time shed(onc_dispatcher *dispatcher, onc_time now) {
  onc_time next;
  for (onc_exchange *expired; (expired = onc_deadlines_take_expired(dispatcher, now, &next));)
    refuse(expired, ONC_LONG_WAIT);
  return next;
}

static void notify(const onc_exchange *exchange, onc_notice_kind kind, const char *what, onc_time now) {
  char title[ONC_TITLE_SIZE];
  onc_notify(&exchange->context->notices, kind, exchange->arrival.serial, "%s %s %.1fs",
             onc_exchange_title(exchange, title), what,
             (double)(now - exchange->job.started) / (double)ONC_SECOND);
}

/* A request whose client has left still takes a thread, so it times out too. */
static void time_out(onc_dispatcher *dispatcher, onc_exchange *exchange, onc_time now) {
  onc_context *context = exchange->context;
  bool connected = !atomic_load(&exchange->channel.closed);
  if (connected ? !onc_response_queue_cancel_unless_started(&context->responses, &exchange->channel)
                : atomic_load(&exchange->writer.answered))
    return;
  onc_deadlines_mark(dispatcher, exchange, ONC_TIMED_OUT, now + context->settings.request_timeout_grace);
  onc_count(&context->slot->totals.timed_out, 1);
  notify(exchange, ONC_NOTICE_TIMED_OUT, "timed out after", now);
  if (connected) refuse(exchange, ONC_SLOW_APP);
}

static onc_time enforce_deadlines(onc_dispatcher *dispatcher, onc_time now) {
  onc_time next;
  for (onc_exchange *late; (late = onc_deadlines_find_late(dispatcher, now, &next));
       onc_exchange_release(late)) {
    if (atomic_load(&late->run.lateness) == ONC_ON_TIME)
      time_out(dispatcher, late, now);
    else if (onc_deadlines_mark(dispatcher, late, ONC_OVERDUE, ONC_NEVER))
      notify(late, ONC_NOTICE_OVERDUE, "is still running after", now);
  }
  return next;
}

void onc_timeouts_advance(onc_timeouts *timeouts, onc_time now) {
  atomic_bool *moved = &timeouts->dispatcher->context->deadline_moved;
  if (!(atomic_load(moved) && atomic_exchange(moved, false)) && now < timeouts->due) return;
  timeouts->due = shed(timeouts->dispatcher, now);
  timeouts->due = onc_sooner(timeouts->due, enforce_deadlines(timeouts->dispatcher, now));
}

bool onc_timeouts_check_stuck(onc_timeouts *timeouts, onc_time now) {
  onc_context *context = timeouts->dispatcher->context;
  bool stuck = now - onc_deadlines_blocked_since(timeouts->dispatcher) >= context->settings.stuck_after;
  if (atomic_exchange(&context->slot->gauges.stuck, stuck) != stuck)
    onc_notify(&context->notices, stuck ? ONC_NOTICE_STUCK : ONC_NOTICE_UNSTUCK, 0, "-");
  return stuck;
}

/* Its stream keeps the exchange alive, since the channel is open. */
void onc_timeouts_reclaim_thread(onc_timeouts *timeouts, onc_time now) {
  onc_time since = now - timeouts->dispatcher->context->settings.busy_write_timeout;
  onc_exchange *paused = onc_deadlines_find_paused(timeouts->dispatcher, since);
  if (!paused) return;
  onc_account_truncation(paused, "its client paused for busy_write_timeout, and others need its thread");
  paused->stream->ops->reset(paused->stream);
}

void onc_timeouts_report_streams(onc_timeouts *timeouts, onc_time now) {
  onc_dispatcher *dispatcher = timeouts->dispatcher;
  onc_notices *notices = &dispatcher->context->notices;
  for (onc_exchange *stream; (stream = onc_deadlines_find_borrower(dispatcher, now - LONG_LOAN));
       onc_exchange_release(stream)) {
    onc_buffer route = {0};
    onc_route_fold(&route, onc_span_in(stream->head, stream->request.path));
    if (route.len > 0)
      onc_notify(notices, ONC_NOTICE_BORROWER, 0, "%.*s",
                 (int)onc_sooner((onc_time)route.len, ONC_TITLE_SIZE), route.bytes);
    onc_buffer_destroy(&route);
  }
  size_t streams = now >= timeouts->next_limit_notice ? onc_deadlines_streams_in_the_way(dispatcher) : 0;
  if (streams == 0) return;
  timeouts->next_limit_notice = now + LIMIT_NOTICE_INTERVAL;
  onc_notify(notices, ONC_NOTICE_STREAM_LIMIT, 0, "%zu", streams);
}
