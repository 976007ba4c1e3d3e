#include "schedule/admission.h"
#include "support/check.h"

static void init_plain(onc_pool *pool, size_t min_threads, size_t max_threads) {
  onc_pool_init(pool, &(onc_policy){.min_threads = min_threads, .max_threads = max_threads});
}

static void enqueue(onc_pool *pool, onc_job *job, onc_time arrived) {
  *job = (onc_job){.arrived = arrived};
  onc_pool_enqueue(pool, job);
}

static void join_idle(onc_pool *pool, onc_pool_thread *thread) {
  onc_pool_join(pool, thread);
  CHECK(onc_admission_admit(pool, thread, 0) == NULL);
}

TEST(starts_the_oldest_job_first) {
  onc_pool pool;
  onc_pool_thread thread;
  onc_job early, late;
  init_plain(&pool, 0, 1);
  onc_pool_join(&pool, &thread);
  enqueue(&pool, &late, 20);
  enqueue(&pool, &early, 10);
  CHECK(onc_admission_admit(&pool, &thread, 30) == &early);
  CHECK(onc_pool_finish(&pool, &thread, 35) == &early);
  CHECK(onc_admission_admit(&pool, &thread, 40) == &late);
}

TEST(wakes_one_thread_at_a_time_and_the_latest_first) {
  onc_pool pool;
  onc_pool_thread first, second;
  onc_job jobs[2];
  init_plain(&pool, 0, 2);
  join_idle(&pool, &first);
  join_idle(&pool, &second);
  CHECK(onc_admission_wake_one(&pool, 2) == NULL);
  enqueue(&pool, &jobs[0], 1);
  enqueue(&pool, &jobs[1], 2);
  CHECK(onc_admission_wake_one(&pool, 2) == &second);
  CHECK(onc_admission_wake_one(&pool, 2) == NULL);
  onc_admission_admit(&pool, &second, 3);
  CHECK(onc_admission_wake_one(&pool, 2) == &first);
}

TEST(a_job_can_be_withdrawn_until_it_is_taken) {
  onc_pool pool;
  onc_pool_thread thread;
  onc_job job;
  init_plain(&pool, 0, 1);
  join_idle(&pool, &thread);
  enqueue(&pool, &job, 1);
  onc_admission_wake_one(&pool, 2);
  CHECK(onc_pool_withdraw(&pool, &job));
  CHECK(onc_admission_admit(&pool, &thread, 2) == NULL);
  enqueue(&pool, &job, 3);
  onc_admission_admit(&pool, &thread, 4);
  CHECK(!onc_pool_withdraw(&pool, &job));
}

TEST(keeps_one_thread_spare_up_to_the_ceiling) {
  onc_pool pool;
  onc_pool_thread threads[2];
  onc_job jobs[2];
  init_plain(&pool, 0, 2);
  for (int i = 0; i < 2; i++) {
    CHECK(onc_pool_needs_thread(&pool));
    onc_pool_join(&pool, &threads[i]);
    CHECK(!onc_pool_needs_thread(&pool));
    enqueue(&pool, &jobs[i], i);
    onc_admission_admit(&pool, &threads[i], i);
  }
  CHECK(!onc_pool_needs_thread(&pool));
}

TEST(retires_no_thread_below_the_minimum) {
  onc_pool pool;
  onc_pool_thread threads[5];
  init_plain(&pool, 4, 8);
  for (int i = 0; i < 5; i++) join_idle(&pool, &threads[i]);
  CHECK(onc_pool_has_surplus_thread(&pool));
  onc_pool_leave(&pool, &threads[0]);
  CHECK(!onc_pool_has_surplus_thread(&pool));
  onc_pool_leave(&pool, &threads[1]);
  CHECK(onc_pool_needs_thread(&pool));
}

TEST(gvl_times_take_events_in_any_order) {
  onc_gvl_times times = {.state = ONC_GVL_RUNNING, .since = 100};
  onc_gvl_times_enter(&times, ONC_GVL_STALLED, 110);
  onc_gvl_times_enter(&times, ONC_GVL_IDLE, 130);
  onc_gvl_times_enter(&times, ONC_GVL_IDLE, 140);
  onc_gvl_times_enter(&times, ONC_GVL_RUNNING, 135);
  CHECK_EQ(onc_gvl_times_spent(&times, ONC_GVL_RUNNING, 145), 15);
  CHECK_EQ(onc_gvl_times_spent(&times, ONC_GVL_STALLED, 145), 20);
  CHECK_EQ(onc_gvl_times_spent(&times, ONC_GVL_IDLE, 145), 10);
}

TEST(a_thread_that_is_slow_to_start_keeps_no_idle_one_asleep) {
  onc_pool pool;
  onc_pool_thread idle, starting;
  onc_job job;
  init_plain(&pool, 0, 4);
  join_idle(&pool, &idle);
  onc_pool_join(&pool, &starting);
  enqueue(&pool, &job, 1);
  CHECK(onc_admission_wake_one(&pool, 2) == &idle);
}

TEST(another_thread_takes_the_place_of_one_that_has_not_come_after_two_looks) {
  onc_pool pool;
  onc_pool_thread threads[2];
  onc_job job;
  init_plain(&pool, 0, 3);
  for (int i = 0; i < 2; i++) join_idle(&pool, &threads[i]);
  enqueue(&pool, &job, 1);
  for (int i = 1; i >= 0; i--) {
    CHECK(onc_admission_wake_one(&pool, 2) == &threads[i]);
    onc_pool_expire_wakeups(&pool);
    CHECK(onc_admission_wake_one(&pool, 2) == NULL && !onc_pool_needs_thread(&pool));
    onc_pool_expire_wakeups(&pool);
  }
  CHECK(onc_pool_needs_thread(&pool));
  pool.policy.max_threads = 2;
  CHECK(!onc_pool_needs_thread(&pool));
  CHECK(onc_admission_admit(&pool, &threads[1], 3) == &job);
}

TEST(a_thread_that_has_worked_since_the_last_look_is_not_unresponsive) {
  onc_pool pool;
  onc_pool_thread thread;
  onc_job job;
  init_plain(&pool, 0, 1);
  onc_pool_join(&pool, &thread);
  for (int i = 0; i < 3; i++) {
    enqueue(&pool, &job, i);
    onc_admission_admit(&pool, &thread, i);
    onc_pool_finish(&pool, &thread, i);
    onc_pool_expire_wakeups(&pool);
    CHECK_EQ(thread.state, ONC_THREAD_WAKING);
  }
}

TEST(an_unresponsive_thread_that_only_waited_for_the_gvl_keeps_its_forced_admission_and_its_health_check) {
  for (int health = 0; health < 2; health++) {
    onc_pool pool;
    onc_pool_thread busy, late;
    onc_job running, waiting = {.health = health};
    onc_pool_init(&pool, &(onc_policy){.max_threads = 2, .gvl_admission = true, .health_checks = true});
    pool.policy.forced_admission_after = health ? ONC_NEVER : 10;
    onc_pool_join(&pool, &busy);
    enqueue(&pool, &running, 0);
    onc_admission_admit(&pool, &busy, 0);
    join_idle(&pool, &late);
    onc_pool_enqueue(&pool, &waiting);
    CHECK(onc_admission_wake_one(&pool, 20) == &late);
    for (int i = 0; i < 2; i++) onc_pool_expire_wakeups(&pool);
    CHECK(onc_admission_wake_one(&pool, 30) == NULL);
    CHECK(onc_admission_admit(&pool, &late, 40) == &waiting);
  }
}

TEST(no_health_check_passes_a_ceiling_of_one_on_a_thread_that_is_left_over) {
  onc_pool pool;
  onc_pool_thread busy, left_over;
  onc_job running, check = {.health = true};
  onc_pool_init(&pool, &(onc_policy){.max_threads = 2, .health_checks = true});
  join_idle(&pool, &busy);
  join_idle(&pool, &left_over);
  pool.policy.max_threads = 1;
  enqueue(&pool, &running, 1);
  onc_admission_admit(&pool, &busy, 1);
  onc_pool_enqueue(&pool, &check);
  CHECK(onc_admission_wake_one(&pool, 2) == NULL);
  CHECK(onc_admission_admit(&pool, &left_over, 2) == NULL);
  onc_pool_finish(&pool, &busy, 3);
  CHECK(onc_admission_admit(&pool, &busy, 3) == &check);
}
