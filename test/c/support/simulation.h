/* A worker in simulated time: the real policy, driven by a model of Ruby's threads and its GVL.
 *
 * A thread wakes only when the policy says so, by a call or a deadline. So a decision that the policy forgets
 * to ask for leaves requests unfinished. */
#ifndef ONC_TEST_SIMULATION_H
#define ONC_TEST_SIMULATION_H

#include "schedule/pool.h"
#include "support/random.h"

#define SIM_MOST_THREADS 32

/* It computes for `compute`, then waits for `wait` and computes again, `waits` times. */
typedef struct {
  onc_time arrives, compute, wait;
  int waits;
  bool locks; /* Each wait is made under the app's one lock, as a logger's writes are. */

  onc_job job;
  onc_time ended, longest_aside;
  int starts;
} sim_request;

typedef struct {
  onc_policy policy;
  /* If set: events repeat or go missing, requests to yield get lost, parked threads are interrupted, and
   * requests are withdrawn and restored. */
  test_random *chaos;
  bool background; /* A thread of the app's own computes without end. */

  /* Results. */
  size_t most_busy, most_contending;
  onc_time background_held;
} sim_setup;

onc_policy sim_default_policy(void);
/* The requests are in order of arrival, and `job.expected` is set. False if some had not ended by `limit`. */
bool sim_run(sim_setup *setup, sim_request *requests, size_t count, onc_time limit);

#endif
