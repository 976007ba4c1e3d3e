/* A request as the scheduler sees it, and when it is due by its expected cost. */
#ifndef ONC_SCHEDULE_JOB_H
#define ONC_SCHEDULE_JOB_H

#include <stdbool.h>

#include "base/list.h"
#include "schedule/gvl_times.h"

/* A job is due after so many times the GVL time that it is expected to need yet. */
#define ONC_DUE_PER_COST 10

/* docs/settings.md explains each. */
typedef struct {
  size_t min_threads, max_threads, max_io_threads, long_request_limit;
  bool gvl_admission, step_aside;
  bool health_checks; /* Some jobs are. */
  onc_time overtake_limit, forced_admission_after, long_request_after, step_aside_limit, long_request_turn;
} onc_policy;

typedef struct {
  /* Set before it is queued. */
  onc_time arrived;
  onc_time expected; /* GVL time. */
  uint64_t route;    /* Jobs share it if the same evidence gave their `expected`. */
  bool health;

  onc_link link, due_link; /* In the queues, or in no list. */
  onc_time due;            /* While it is queued. */
  onc_time overtaken;      /* When a later arrival started before it, or zero. */
  onc_time held_back;      /* In the queue since then, and aside. */
  bool io_bound;           /* The app says so, and it takes no place under the ceiling. */
  onc_time started, ended; /* Zero until then. */
  onc_gvl_times times;     /* From its start, of all its threads. */
} onc_job;

static inline onc_time onc_job_held(const onc_job *job, onc_time now) {
  return onc_gvl_times_spent(&job->times, ONC_GVL_RUNNING, now);
}

static inline onc_time onc_job_due_by_cost(const onc_job *job, const onc_policy *policy, onc_time held) {
  return job->arrived + onc_sooner(ONC_DUE_PER_COST * (job->expected - held), policy->overtake_limit);
}

#endif
