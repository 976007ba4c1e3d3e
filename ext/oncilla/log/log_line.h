/* Writes one request as a line of a log. docs/monitoring.md gives the formats. */
#ifndef ONC_LOG_LOG_LINE_H
#define ONC_LOG_LOG_LINE_H

#include "base/buffer.h"
#include "config/settings.h"

/* Raise it when a field changes its meaning or goes, and teach lib/oncilla/report the old one. */
#define ONC_LOG_FORMAT_VERSION "1"

#define ONC_HEAPS 5
#define ONC_LONGEST_ID 64

/* Ruby, as of its latest collection. */
typedef struct {
  _Atomic uint32_t heap_slots[ONC_HEAPS]; /* All zero where Ruby cannot be told their number. */
  atomic_bool yjit;
} onc_interpreter;

/* Borrows its text. The method is empty if the request's head could not be read. */
typedef struct {
  const onc_settings *settings;
  const onc_interpreter *interpreter; /* May be NULL. */
  uint32_t worker, threads, streams, websockets;
  onc_time at; /* On the wall clock. */
  onc_slice address, method, path, query, route;
  onc_slice client, request_id, trace_id;
  bool http11, http2;
  int status;
  uint64_t bytes;
  onc_time duration; /* From its arrival. */
  bool ran;          /* If not, only the queue time is known. */
  bool streamed;
  bool health;
  bool cached;
  onc_timing timing;
  onc_time queue_at_ceiling, expected, held_back;
  uint32_t saturation; /* In thousandths. */
} onc_log_entry;

void onc_log_line_common(onc_buffer *line, const onc_log_entry *entry);
void onc_log_line_json(onc_buffer *line, const onc_log_entry *entry);
/* The same JSON, without what could tell who the client was. */
void onc_log_line_gvl(onc_buffer *line, const onc_log_entry *entry);

#endif
