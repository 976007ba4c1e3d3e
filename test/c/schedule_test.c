#include "schedule/admission.h"
#include "schedule/step_aside.h"
#include "support/check.h"
#include "support/simulation.h"

#define MS ONC_MILLISECOND
#define HOUR (3600 * ONC_SECOND)

#define RUN(setup, requests) CHECK(sim_run(setup, requests, ONC_COUNT(requests), HOUR))
/* Each step of the simulation takes a nanosecond. */
#define CHECK_MS(actual, expected) CHECK_EQ(((actual) + MS / 2) / MS, expected)

static void fill(sim_request *requests, size_t count, onc_time interval, sim_request kind) {
  for (size_t i = 0; i < count; i++, kind.arrives += interval) requests[i] = kind;
}

TEST(a_request_starts_when_the_gvl_is_free_and_the_oldest_first) {
  sim_setup setup = {.policy = sim_default_policy()};
  sim_request requests[] = {{.compute = 5 * MS, .wait = 100 * MS, .waits = 1},
                            {.arrives = 1 * MS, .compute = 10 * MS},
                            {.arrives = 2 * MS, .compute = 10 * MS}};
  RUN(&setup, requests);
  CHECK_MS(requests[1].job.started, 5);
  CHECK_MS(requests[2].job.started, 15);
  CHECK_EQ(setup.most_contending, 1);
}

TEST(waiting_requests_overlap_up_to_the_ceiling) {
  sim_setup setup = {.policy = sim_default_policy()};
  setup.policy.max_threads = 7;
  sim_request requests[20];
  fill(requests, 20, 0, (sim_request){.compute = MS, .wait = 100 * MS, .waits = 1});
  RUN(&setup, requests);
  CHECK_EQ(setup.most_busy, 7);
  CHECK_MS(requests[6].job.started, 6);
}

TEST(a_brief_release_lets_nobody_in) {
  sim_setup setup = {.policy = sim_default_policy()};
  sim_request requests[60];
  fill(requests, 58, 20 * MS, (sim_request){.compute = 4 * MS, .wait = 20 * ONC_MICROSECOND, .waits = 2});
  fill(&requests[58], 2, MS, (sim_request){2000 * MS, 4 * MS, 20 * ONC_MICROSECOND, .waits = 2});
  RUN(&setup, requests);
  CHECK_EQ(setup.most_busy, 1);
}

TEST(one_request_is_forced_in_behind_an_endless_computation) {
  sim_setup setup = {.policy = sim_default_policy()};
  setup.policy.step_aside = false;
  sim_request requests[] = {{.compute = 1000 * MS}, {.arrives = 10 * MS, .compute = MS}};
  RUN(&setup, requests);
  CHECK(requests[1].ended <= 162 * MS);
}

TEST(two_endless_computations_keep_the_gate_shut_for_a_second_at_most) {
  sim_setup setup = {.policy = sim_default_policy()};
  setup.policy.step_aside = false;
  sim_request requests[] = {{.compute = 10000 * MS}, {.compute = 10000 * MS}, {.compute = MS}};
  RUN(&setup, requests);
  CHECK(requests[2].ended > 1000 * MS && requests[2].ended < 1500 * MS);
}

TEST(a_long_request_steps_aside_for_a_quick_one) {
  sim_setup setup = {.policy = sim_default_policy()};
  sim_request requests[] = {
      {.compute = 200 * MS}, {.arrives = 5 * MS, .compute = 2 * MS}, {.arrives = 60 * MS, .compute = 2 * MS}};
  RUN(&setup, requests);
  CHECK_MS(requests[1].ended, 22);
  CHECK_MS(requests[2].ended, 62);
  CHECK_MS(requests[0].ended, 204);
  CHECK_MS(requests[0].job.times.spent[ONC_GVL_STALLED], 4);
  CHECK_MS(requests[0].job.times.spent[ONC_GVL_RUNNING], 200);
}

TEST(a_request_that_a_collection_held_up_is_discounted_once) {
  onc_policy policy = sim_default_policy();
  onc_pool pool;
  onc_pool_thread thread, spare;
  onc_job jobs[2] = {0};
  onc_pool_init(&pool, &policy);
  onc_pool_join(&pool, &thread);
  onc_pool_join(&pool, &spare);
  onc_pool_enqueue(&pool, &jobs[0]);
  onc_pool_enqueue(&pool, &jobs[1]);
  onc_admission_admit(&pool, &thread, 0);
  onc_aside_discount_pause(&pool, &thread, 5 * MS, 100 * MS);
  CHECK(!onc_aside_park(&pool, &thread, 114 * MS));
  onc_aside_discount_pause(&pool, &thread, 5 * MS, 115 * MS);
  CHECK(onc_aside_park(&pool, &thread, 115 * MS));
}

TEST(long_requests_run_oldest_first) {
  sim_setup setup = {.policy = sim_default_policy()};
  sim_request requests[3];
  fill(requests, 3, MS, (sim_request){.compute = 300 * MS});
  RUN(&setup, requests);
  CHECK(requests[0].ended <= 360 * MS && requests[1].ended <= 660 * MS);
  CHECK(requests[1].longest_aside <= 201 * MS && requests[2].longest_aside <= 201 * MS);
}

TEST(a_long_request_keeps_a_fifth_of_the_gvl_under_a_flood_of_quick_ones) {
  sim_setup setup = {.policy = sim_default_policy()};
  sim_request requests[2001] = {{.compute = 220 * MS}};
  fill(&requests[1], 2000, 0, (sim_request){.arrives = MS, .compute = MS});
  RUN(&setup, requests);
  CHECK(requests[0].longest_aside <= 41 * MS);
  CHECK(requests[0].ended >= 950 * MS && requests[0].ended <= 1060 * MS);
}

TEST(nothing_is_long_where_everything_is) {
  sim_setup setup = {.policy = sim_default_policy()};
  sim_request requests[60];
  fill(requests, 20, 100 * MS, (sim_request){.compute = 60 * MS});
  fill(&requests[20], 40, 10 * MS, (sim_request){.arrives = 3000 * MS, .compute = 60 * MS});
  RUN(&setup, requests);
  CHECK_EQ(setup.most_busy, 1);
}

TEST(a_health_check_passes_the_ceiling_the_queue_and_quick_requests) {
  sim_setup setup = {.policy = sim_default_policy()};
  setup.policy.max_threads = 2;
  sim_request requests[11];
  fill(requests, 10, 0, (sim_request){.compute = 9 * MS, .wait = 10 * MS, .waits = 1});
  requests[10] = (sim_request){.arrives = 12 * MS, .compute = MS, .job.health = true};
  RUN(&setup, requests);
  CHECK_MS(requests[10].ended, 13);
}

TEST(with_one_thread_a_health_check_goes_first_but_overlaps_nothing) {
  sim_setup setup = {.policy = sim_default_policy()};
  setup.policy.max_threads = 1;
  sim_request requests[4];
  fill(requests, 3, 0, (sim_request){.compute = MS, .wait = 48 * MS, .waits = 1});
  requests[3] = (sim_request){.arrives = 5 * MS, .compute = MS, .job.health = true};
  RUN(&setup, requests);
  CHECK_MS(requests[3].ended, 51);
}

TEST(a_flood_of_health_checks_leaves_the_app_four_fifths) {
  sim_setup setup = {.policy = sim_default_policy()};
  sim_request requests[1100];
  fill(requests, 1000, 0, (sim_request){.compute = 2 * MS, .job.health = true});
  fill(&requests[1000], 100, 0, (sim_request){.arrives = MS, .compute = 8 * MS});
  RUN(&setup, requests);
  CHECK(requests[1099].ended <= 1010 * MS);
}

static onc_time random_duration(test_random *random) {
  static const onc_time scales[] = {50 * ONC_MICROSECOND, MS, MS, 10 * MS, 150 * MS};
  return 1 + (onc_time)random_below(random, (size_t)RANDOM_PICK(random, scales));
}

TEST(no_order_of_events_loses_a_request_breaks_the_ceiling_or_wedges) {
  test_random random = random_seeded(4);
  for (int round = 0; round < 300; round++) {
    sim_setup setup = {.policy = sim_default_policy(), .chaos = round % 3 ? &random : NULL};
    setup.policy.max_threads = 1 + random_below(&random, round % 2 ? 4 : SIM_MOST_THREADS);
    setup.policy.gvl_admission = !random_one_in(&random, 8);
    setup.policy.step_aside = setup.policy.gvl_admission && !random_one_in(&random, 4);
    /* Without these two, nothing covers for a decision that was missed. */
    if (random_one_in(&random, 2))
      setup.policy.forced_admission_after = setup.policy.step_aside_limit = ONC_NEVER;

    sim_request requests[80];
    onc_time arrives = 0;
    for (size_t i = 0; i < ONC_COUNT(requests); i++) {
      requests[i] = (sim_request){.arrives = arrives += random_duration(&random)};
      requests[i].compute = random_duration(&random);
      requests[i].job.health = round % 4 == 0 && random_one_in(&random, 3);
      requests[i].wait = random_duration(&random);
      requests[i].waits = (int)random_below(&random, 4);
    }
    if (!RUN(&setup, requests) || !CHECK(setup.most_busy <= setup.policy.max_threads)) return;
    for (size_t i = 0; i < ONC_COUNT(requests); i++) {
      const onc_time *spent = requests[i].job.times.spent;
      CHECK_EQ(requests[i].starts, 1);
      CHECK(i == 0 || requests[i - 1].job.health != requests[i].job.health ||
            requests[i - 1].job.started <= requests[i].job.started);
      CHECK_EQ(spent[0] + spent[1] + spent[2], requests[i].ended - requests[i].job.started);
    }
  }
}
