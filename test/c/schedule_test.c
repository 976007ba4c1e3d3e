/* The policy, in simulated time. A request is expected to cost nothing unless a test says otherwise. */
#include <math.h>
#include <stdlib.h>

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

static sim_request known(onc_time arrives, onc_time cost) {
  return (sim_request){
      .arrives = arrives, .compute = cost, .job = {.expected = cost, .route = (uint64_t)cost}};
}

static sim_setup with_threads(size_t threads) {
  sim_setup setup = {.policy = sim_default_policy()};
  setup.policy.max_threads = threads;
  return setup;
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
  sim_request logs = {.compute = 4 * MS, .wait = 20 * ONC_MICROSECOND, .waits = 2, .job.expected = 12 * MS};
  fill(requests, 58, 20 * MS, logs);
  logs.arrives = 2000 * MS;
  fill(&requests[58], 2, MS, logs);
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

TEST(two_endless_computations_keep_admission_closed_for_a_second_at_most) {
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

TEST(a_cheap_request_overtakes_a_costly_one_in_the_queue_and_that_is_counted) {
  sim_setup setup = with_threads(1);
  sim_request requests[] = {known(0, 10 * MS), known(MS, 100 * MS), known(2 * MS, 5 * MS)};
  RUN(&setup, requests);
  CHECK_MS(requests[2].ended, 15);
  CHECK_MS(requests[1].job.held_back, 5);
  CHECK_EQ(requests[2].job.held_back, 0);
  CHECK_EQ(setup.most_busy, 1);
}

TEST(a_plain_pool_orders_its_queue_too_unless_nothing_may_overtake) {
  for (int overtakes = 0; overtakes < 2; overtakes++) {
    sim_setup setup = {
        .policy = {.max_threads = 1, .long_request_limit = 1, .overtake_limit = overtakes * ONC_SECOND}};
    sim_request requests[] = {known(0, 10 * MS), known(MS, 100 * MS), known(2 * MS, 5 * MS)};
    RUN(&setup, requests);
    CHECK_EQ(requests[2].ended < requests[1].ended, overtakes);
  }
}

TEST(a_costly_request_is_overtaken_for_ten_times_its_cost_or_the_limit) {
  static sim_request requests[1501];
  for (onc_time cost = 100 * MS; cost <= 10 * ONC_SECOND; cost *= 100) {
    sim_setup setup = with_threads(3);
    fill(requests, 1501, 4 * MS, known(0, 4 * MS + ONC_MICROSECOND));
    requests[0] = known(0, 12 * MS);
    requests[1] = known(MS, cost);
    RUN(&setup, requests);
    CHECK(llabs(requests[1].job.started - onc_sooner(10 * cost, 5 * ONC_SECOND)) < 50 * MS);
  }
}

TEST(a_request_that_is_known_to_be_long_gives_way_at_once) {
  sim_setup setup = with_threads(3);
  sim_request requests[] = {known(0, 200 * MS), known(5 * MS, 2 * MS)};
  RUN(&setup, requests);
  CHECK_MS(requests[1].ended, 7);
  CHECK_MS(requests[0].job.held_back, 2);
}

TEST(a_quick_request_goes_first_however_many_heavy_ones_came_before) {
  sim_setup setup = with_threads(3);
  sim_request requests[21];
  fill(requests, 20, 0, known(0, 400 * MS));
  requests[20] = known(300 * MS, MS);
  RUN(&setup, requests);
  CHECK_MS(requests[20].ended, 301);
}

TEST(heavy_requests_wait_in_the_queue_and_few_start_at_once_even_if_nobody_knew) {
  for (int foreseen = 0; foreseen < 2; foreseen++) {
    sim_setup setup = with_threads(32);
    sim_request requests[31];
    fill(requests, 30, 0, foreseen ? known(0, 100 * MS) : (sim_request){.compute = 100 * MS});
    requests[30] = known(150 * MS, MS);
    RUN(&setup, requests);
    CHECK_EQ(setup.most_busy, foreseen ? 2 : 6);
    CHECK(requests[30].ended < 180 * MS);
  }
}

TEST(endless_requests_of_a_kind_keep_no_other_from_starting) {
  sim_setup setup = with_threads(32);
  sim_request requests[7];
  fill(requests, 7, 0, (sim_request){.compute = 60 * ONC_SECOND});
  RUN(&setup, requests);
  CHECK(requests[5].job.started > 5 * ONC_SECOND && requests[6].job.started < 11 * ONC_SECOND);
}

TEST(requests_that_overrun_end_one_after_another) {
  sim_setup setup = {.policy = sim_default_policy()};
  sim_request requests[3];
  fill(requests, 3, MS, (sim_request){.compute = 200 * MS});
  RUN(&setup, requests);
  CHECK(requests[0].ended <= 290 * MS && requests[1].ended <= 480 * MS);
  /* Two share the turns, and one may wait through the other's. */
  CHECK(requests[1].longest_aside <= 90 * MS && requests[2].longest_aside <= 90 * MS);
}

TEST(a_page_does_not_wait_for_an_export_whatever_is_known_of_either) {
  for (int knowledge = 0; knowledge < 4; knowledge++) {
    sim_setup setup = with_threads(3);
    sim_request requests[] = {known(0, 60 * ONC_SECOND), known(10 * ONC_SECOND, 200 * MS)};
    for (int i = 0; i < 2; i++) requests[i].job.expected *= knowledge >> i & 1;
    RUN(&setup, requests);
    CHECK(requests[1].ended - requests[1].arrives <= 251 * MS);
  }
}

TEST(a_long_wait_for_io_earns_no_right_to_the_gvl) {
  sim_setup setup = with_threads(3);
  sim_request requests[] = {{.compute = 2 * ONC_SECOND, .wait = 60 * ONC_SECOND, .waits = 1},
                            known(63 * ONC_SECOND, MS)};
  RUN(&setup, requests);
  CHECK_MS(requests[1].ended - requests[1].arrives, 1);
}

TEST(a_background_thread_gives_way_and_keeps_a_fifth) {
  sim_setup setup = with_threads(3);
  setup.background = true;
  sim_request requests[401] = {known(500 * MS, 2 * MS)};
  fill(&requests[1], 400, 0, known(ONC_SECOND, 10 * MS));
  RUN(&setup, requests);
  CHECK_MS(requests[0].ended, 502);
  onc_time share = 100 * (setup.background_held - ONC_SECOND) / (requests[400].ended - ONC_SECOND);
  CHECK(share >= 17 && share <= 20);
}

TEST(a_helpers_time_belongs_to_its_request_and_the_order_follows_it) {
  onc_policy policy = sim_default_policy();
  onc_pool pool;
  onc_pool_thread owner, helper, spare;
  onc_job live = {0}, quick = {.arrived = 50 * MS};
  onc_pool_init(&pool, &policy);
  onc_pool_join(&pool, &owner);
  onc_pool_join(&pool, &spare);
  onc_pool_thread_init(&helper);
  onc_pool_enqueue(&pool, &live);
  onc_pool_start(&pool, &owner, &live, 0);
  onc_pool_observe(&pool, &owner, ONC_GVL_IDLE, MS);
  onc_pool_attach(&pool, &helper, &owner, 2 * MS);
  onc_pool_enqueue(&pool, &quick);
  CHECK(onc_aside_park(&pool, &helper, 50 * MS));

  onc_pool_observe(&pool, &owner, ONC_GVL_RUNNING, 60 * MS);
  onc_pool_finish(&pool, &owner, 61 * MS);
  CHECK_MS(live.times.spent[ONC_GVL_RUNNING], 50);
  CHECK_MS(live.times.spent[ONC_GVL_STALLED], 10);
  onc_aside_return(&pool, &helper, 62 * MS);
  CHECK(pool.contending == 0 && pool.parked == 0 && pool.holder == &pool.background);
}

enum { MIX = 3000 };

/* Twenty routes from 3 to 400 ms, asked for by Zipf's law at 70% load. Each logs three lines. */
static void make_mix(sim_request requests[MIX], bool foreseen) {
  test_random random = random_seeded(7);
  onc_time arrives = 0, total = 0;
  for (size_t i = 0; i < MIX; i++) {
    double rank = floor(3 * pow(23.0 / 3, (double)random_below(&random, 1000) / 1000)) - 3;
    onc_time usual = (onc_time)(3 * pow(1.294, rank) * MS),
             cost = usual * (onc_time)(70 + random_below(&random, 61)) / 100;
    requests[i] = known(0, foreseen ? usual : 10 * MS);
    requests[i].compute = cost / 4;
    requests[i].wait = 30 * ONC_MICROSECOND;
    requests[i].waits = 3;
    total += cost;
  }
  for (size_t i = 0; i < MIX; i++) {
    arrives +=
        (onc_time)(-log((double)(1 + random_below(&random, 10000)) / 10000) * (double)total / MIX / 0.7);
    requests[i].arrives = arrives;
  }
}

static onc_time total_latency(onc_policy policy, bool foreseen) {
  static sim_request requests[MIX];
  make_mix(requests, foreseen);
  RUN(&(sim_setup){.policy = policy}, requests);
  onc_time total = 0;
  for (size_t i = 0; i < MIX; i++) total += requests[i].ended - requests[i].arrives;
  return total;
}

TEST(three_threads_halve_the_mean_of_a_plain_pool_and_gain_even_where_costs_are_unknown) {
  onc_time plain = onc_sooner(total_latency((onc_policy){.max_threads = 3, .long_request_limit = 1}, false),
                              total_latency((onc_policy){.max_threads = 5, .long_request_limit = 1}, false));
  CHECK(100 * total_latency(with_threads(3).policy, true) < 50 * plain);
  CHECK(100 * total_latency(with_threads(3).policy, false) < 80 * plain);
}

TEST(a_loggers_lock_neither_fills_the_ceiling_nor_passes_for_io) {
  static sim_request requests[MIX];
  make_mix(requests, true);
  for (size_t i = 0; i < MIX; i++) {
    requests[i].locks = true;
    requests[i].waits = 39;
    requests[i].compute /= 10;
  }
  sim_setup setup = with_threads(32);
  RUN(&setup, requests);
  onc_time idle = 0;
  for (size_t i = 0; i < MIX; i++) idle += requests[i].job.times.spent[ONC_GVL_IDLE];
  CHECK(setup.most_busy <= 7);
  CHECK(idle < MIX * 39 * 33 * ONC_MICROSECOND);
}

TEST(a_long_request_keeps_a_fifth_of_the_gvl_under_a_flood_of_quick_ones) {
  sim_setup setup = {.policy = sim_default_policy()};
  sim_request requests[2001] = {{.compute = 220 * MS}};
  fill(&requests[1], 2000, 0, (sim_request){.arrives = MS, .compute = MS});
  RUN(&setup, requests);
  CHECK(requests[0].longest_aside <= 41 * MS);
  CHECK(requests[0].ended >= 950 * MS && requests[0].ended <= 1060 * MS);
}

TEST(requests_that_are_all_alike_run_one_at_a_time) {
  sim_setup setup = {.policy = sim_default_policy()};
  sim_request requests[40];
  fill(requests, 40, 10 * MS, known(0, 60 * MS));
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
    setup.background = random_one_in(&random, 4);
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
      requests[i].locks = random_one_in(&random, 3);
      requests[i].job.route = random_below(&random, 4);
      requests[i].job.expected = round % 5 && !requests[i].job.health ? random_duration(&random) : 0;
    }
    if (!RUN(&setup, requests) || !CHECK(setup.most_busy <= setup.policy.max_threads)) return;
    for (size_t i = 0; i < ONC_COUNT(requests); i++) {
      const onc_time *spent = requests[i].job.times.spent;
      CHECK_EQ(requests[i].starts, 1);
      CHECK(i == 0 || round % 5 || requests[i - 1].job.route != requests[i].job.route ||
            requests[i - 1].job.health != requests[i].job.health ||
            requests[i - 1].job.started <= requests[i].job.started);
      CHECK_EQ(spent[0] + spent[1] + spent[2], requests[i].ended - requests[i].job.started);
    }
  }
}
