/* How streams leave the ceiling and come back, event by event. */
#include "schedule/admission.h"
#include "schedule/order.h"
#include "schedule/streams.h"
#include "support/check.h"
#include "support/simulation.h"

#define MS ONC_MILLISECOND
#define JOBS 12

static onc_pool pool;
static onc_pool_thread threads[JOBS];
static onc_job jobs[JOBS];

static void ignore(onc_pool_thread *thread) { (void)thread; }

static onc_time advance(onc_time now) { return onc_streams_advance(&pool, now, ignore); }

static void set_up(size_t max_threads, size_t stream_limit) {
  onc_policy policy = sim_default_policy();
  policy.max_threads = max_threads;
  policy.stream_limit = stream_limit;
  policy.stream_pool_timeout = 10 * ONC_SECOND;
  onc_pool_init(&pool, &policy);
  for (size_t i = 0; i < JOBS; i++) onc_pool_join(&pool, &threads[i]);
}

/* It starts, and then waits. */
static void start(size_t i, bool long_poll, onc_time now) {
  jobs[i] = (onc_job){.arrived = now, .long_poll = long_poll};
  onc_pool_enqueue(&pool, &jobs[i]);
  onc_streams_start(&pool, onc_pool_start(&pool, &threads[i], &jobs[i], now), now);
  onc_pool_observe(&pool, &threads[i], ONC_GVL_IDLE, now);
  advance(now);
}

static bool returning(size_t i) { return onc_linked(&threads[i].return_link); }

TEST(a_body_leaves_once_it_has_waited_for_something_but_the_database) {
  set_up(2, 8);
  start(0, false, MS);
  CHECK(onc_streams_borrow(&pool, &threads[0], MS));
  onc_streams_begin(&pool, &jobs[0], false, MS);
  CHECK_EQ(advance(100 * MS), ONC_NEVER);
  onc_streams_give_back(&pool, &jobs[0], 100 * MS);
  CHECK_EQ(advance(100 * MS), 102 * MS);
  CHECK_EQ(onc_pool_occupied(&pool), 1);
  advance(102 * MS);
  CHECK_EQ(onc_pool_occupied(&pool), 0);
}

TEST(a_stream_that_mostly_waits_stays_quick_and_one_that_computes_does_not) {
  for (onc_time burst = MS; burst <= 10 * MS; burst += 9 * MS) {
    set_up(2, 8);
    start(0, true, MS);
    onc_time now = MS;
    for (int i = 0; i < 1000; i++) {
      onc_pool_observe(&pool, &threads[0], ONC_GVL_RUNNING, now += 10 * MS);
      onc_pool_observe(&pool, &threads[0], ONC_GVL_IDLE, now += burst);
    }
    CHECK_EQ(onc_order_quick_for(&pool, &threads[0], now) > 0, burst == MS);
  }
}

TEST(the_last_place_goes_to_whoever_is_due_first) {
  for (onc_time page_arrives = 2 * MS; page_arrives <= 4 * MS; page_arrives += 2 * MS) {
    set_up(2, 8);
    start(0, true, MS);
    start(1, false, MS);
    start(2, false, MS);
    onc_job page = {.arrived = page_arrives};
    onc_pool_enqueue(&pool, &page);
    CHECK(!onc_streams_borrow(&pool, &threads[0], 3 * MS));
    onc_pool_finish(&pool, &threads[1], 5 * MS);
    CHECK_EQ(onc_admission_admit(&pool, &threads[1], 5 * MS) != NULL, page_arrives < 3 * MS);
    advance(5 * MS);
    CHECK_EQ(returning(0), page_arrives < 3 * MS);
  }
}

TEST(a_refused_thread_lowers_the_limit_until_half_have_ended) {
  set_up(2, 100);
  for (size_t i = 0; i < 11; i++) start(i, true, MS);
  onc_streams_note_refusal(&pool);
  CHECK(onc_pool_full(&pool) && !onc_pool_needs_thread(&pool));
  for (size_t i = 0; i < 7; i++) onc_pool_finish(&pool, &threads[i], 2 * MS);
  CHECK_EQ(onc_pool_stream_room(&pool), 100);
}

static void act(test_random *random, size_t i, onc_time now) {
  if (!threads[i].job) {
    if (!onc_pool_full(&pool)) start(i, random_one_in(random, 4), now);
    return;
  }
  switch (random_below(random, 8)) {
  case 0: onc_pool_finish(&pool, &threads[i], now); break;
  case 1:
  case 2: onc_streams_begin(&pool, &jobs[i], random_one_in(random, 2), now); break;
  case 3:
  case 4:
    if (!returning(i)) onc_streams_borrow(&pool, &threads[i], now);
    break;
  default: onc_streams_give_back(&pool, &jobs[i], now);
  }
}

TEST(no_order_of_events_lets_more_jobs_hold_connections_than_the_ceiling) {
  size_t waits = 0;
  for (uint64_t seed = 1; seed <= 200; seed++) {
    test_random random = random_seeded(seed);
    set_up(1 + random_below(&random, 3), random_below(&random, 8));
    for (onc_time now = MS; now < 500 * MS; now += MS) {
      act(&random, random_below(&random, JOBS), now);
      advance(now);
      size_t borrowers = 0, left = 0;
      for (size_t i = 0; i < JOBS; i++) {
        borrowers += threads[i].job && jobs[i].stream.borrowed > 0;
        left += threads[i].job && jobs[i].stream.left;
        waits += returning(i);
        CHECK(!returning(i) || onc_pool_full(&pool));
      }
      CHECK(borrowers <= pool.policy.max_threads && onc_pool_occupied(&pool) <= pool.policy.max_threads);
      CHECK_EQ(left, pool.streams);
    }
  }
  CHECK(waits > 0);
}
