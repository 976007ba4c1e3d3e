/* A request as the scheduler sees it, and when it is due by its expected cost. */
#ifndef ONC_SCHEDULE_JOB_H
#define ONC_SCHEDULE_JOB_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/list.h"
#include "schedule/gvl_times.h"

/* A job is due after so many times the GVL time that it is expected to need yet. */
#define ONC_DUE_PER_COST 10

/* As a count: far beyond any real one, yet safe to add to. */
#define ONC_NO_LIMIT (INT64_MAX / 2)

/* docs/settings.md explains each. */
typedef struct {
  size_t min_threads, max_threads, max_io_threads, stream_limit, long_request_limit;
  bool gvl_admission, step_aside;
  bool health_checks; /* Some jobs are. */
  onc_time overtake_limit, forced_admission_after, long_request_after, step_aside_limit, long_request_turn;
  onc_time stream_pool_timeout;
} onc_policy;

/* How a job stands with the ceiling. schedule/streams.h has the transitions. */
typedef struct {
  onc_link link;         /* Among the streams that keep their place, or in no list. */
  bool begun;            /* It is a stream. */
  bool waits;            /* And has been seen to wait, or is sure to. */
  bool left;             /* It has left the ceiling, as far as `stream_limit` allows. */
  bool reported;         /* For holding a connection. */
  unsigned borrowed;     /* Connections from the app's pools. */
  onc_time borrowed_at;  /* The first of those. */
  onc_time idle_before;  /* Of its idle time, what says nothing about its body. */
  atomic_bool may_leave; /* If it waited now. Any thread may ask. */
} onc_job_stream;

typedef struct {
  /* Set before it is queued. */
  onc_time arrived;
  onc_time expected; /* GVL time. */
  uint64_t route;    /* Jobs share it if the same evidence gave their `expected`. */
  bool health, long_poll;

  onc_link link, due_link; /* In the queues, or in no list. */
  onc_time due;            /* While it is queued. */
  onc_time overtaken;      /* When a later arrival started before it, or zero. */
  onc_time held_back;      /* In the queue since then, and aside. */
  bool io_bound;           /* The app says so, and it takes no place under the ceiling. */
  onc_time started, ended; /* Zero until then. */
  onc_gvl_times times;     /* From its start, of all its threads. */
  onc_time origin;         /* Its arrival, or later for a stream that has waited. */
  onc_time forgiven;       /* The GVL time that a stream has made up for by waiting. */
  onc_job_stream stream;
} onc_job;

static inline onc_time onc_job_held(const onc_job *job, onc_time now) {
  return onc_gvl_times_spent(&job->times, ONC_GVL_RUNNING, now);
}

/* The GVL time that counts against it. */
static inline onc_time onc_job_used(const onc_job *job, onc_time now) {
  return onc_job_held(job, now) - job->forgiven;
}

static inline onc_time onc_job_due_by_cost(const onc_job *job, const onc_policy *policy, onc_time held) {
  return job->arrived + onc_sooner(ONC_DUE_PER_COST * (job->expected - held), policy->overtake_limit);
}

#endif
