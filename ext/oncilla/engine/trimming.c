#include "engine/trimming.h"

#define MANY_THREADS 64
#define INTERVAL (10 * ONC_SECOND)
/* A stack is freed by a collection after its thread has ended, and Rails keeps its own threads for a minute.
 */
#define AFTER_STREAMS (180 * ONC_SECOND)

bool onc_trimming_due(onc_trimming *trimming, onc_trimming_sample sample, onc_time idle_after) {
  if (sample.requests != trimming->requests) {
    trimming->requests = sample.requests;
    trimming->last_request = sample.now;
    trimming->used = true;
  }
  bool fell = sample.threads + MANY_THREADS <= trimming->most_threads;
  if (fell) trimming->streams_until = sample.now + AFTER_STREAMS;
  if (fell || sample.threads > trimming->most_threads) trimming->most_threads = sample.threads;

  bool idle = trimming->used && sample.now - trimming->last_request >= idle_after;
  bool convenient = sample.free && sample.now >= trimming->earliest;
  if (!sample.passed_limit && !(convenient && (idle || sample.now <= trimming->streams_until))) return false;
  trimming->earliest = sample.now + INTERVAL;
  trimming->used = false;
  return true;
}
