/* What the table of costs learns, and keeps. */
#include "schedule/costs.h"

#include <stdio.h>

#include "support/check.h"

#define MS ONC_MILLISECOND

static onc_costs costs;
static onc_time now;

static void forget_all(void) {
  memset(&costs, 0, sizeof costs);
  now = 0;
}

/* From a method, a space and a URL, with `number` in place of any %d. */
static onc_cost_key key_of(const char *request, int number) {
  char text[200];
  const char *mark = strstr(request, "%d");
  snprintf(text, sizeof text, "%s", request);
  if (mark) snprintf(text + (mark - request), 100, "x%d%s", number, mark + 2);
  onc_slice rest = onc_slice_of(text), method = onc_slice_split(&rest, ' '),
            path = onc_slice_split(&rest, '?');
  onc_cost_key key;
  onc_cost_key_init(&key, 42, method, path, rest);
  return key;
}

static void teach(const char *request, int times, onc_time cost) {
  for (int i = 0; i < times; i++) {
    onc_cost_key key = key_of(request, i);
    onc_costs_learn(&costs, &key, onc_costs_estimate(&costs, &key), cost, now);
  }
}

static bool costs_about(const char *request, onc_time cost) {
  onc_cost_key key = key_of(request, -1);
  onc_time estimate = onc_costs_estimate(&costs, &key).cost;
  return (estimate > cost * 2 / 3 && estimate < cost * 3 / 2) || CHECK_EQ(estimate, cost);
}

TEST(it_learns_which_segments_vary_wherever_they_are) {
  static const struct {
    const char *request;
    onc_time cost;
  } routes[] = {{"GET /products/%d", 30 * MS},
                {"GET /users/%d", 4 * MS},
                {"GET /products/%d/reviews", 9 * MS},
                {"GET /%d/repo/issues", 200 * MS},
                {"GET /%d/repo/stars", 2 * MS},
                {"GET /products/%d.json", 3 * MS},
                {"POST /products/%d", 90 * MS},
                {"GET /a/b/c/%d/e/export", 700 * MS},
                {"GET /a/b/c/%d/e/view", 5 * MS},
                {"GET /search?q=%d", 60 * MS},
                {"GET /search", MS}};
  forget_all();
  for (size_t i = 0; i < ONC_COUNT(routes); i++) teach(routes[i].request, 30, routes[i].cost);
  for (size_t i = 0; i < ONC_COUNT(routes); i++) CHECK(costs_about(routes[i].request, routes[i].cost));
  CHECK(costs_about("GET /users/%d?utm_source=mail", 4 * MS));
}

TEST(one_url_can_differ_from_the_rest_of_its_route) {
  forget_all();
  teach("GET /list?size=500", 10, 300 * MS);
  teach("GET /list?size=%d", 30, 5 * MS);
  CHECK(costs_about("GET /list?size=500", 300 * MS) && costs_about("GET /list?size=7", 5 * MS));
}

TEST(an_unknown_route_costs_what_the_usual_request_does) {
  forget_all();
  CHECK(costs_about("GET /", ONC_LEAST_COST));
  teach("GET /", 30, 8 * MS);
  CHECK(costs_about("PUT /never/seen", 8 * MS));
}

TEST(it_follows_a_change_and_shrugs_off_one_pause) {
  forget_all();
  teach("GET /", 1, 2000 * MS);
  teach("GET /", 10, 10 * MS);
  CHECK(costs_about("GET /", 10 * MS));
  teach("GET /", 30, 10 * MS);
  teach("GET /", 1, 200 * MS);
  CHECK(costs_about("GET /", 10 * MS));
  teach("GET /", 20, 200 * MS);
  CHECK(costs_about("GET /", 200 * MS));
}

TEST(a_million_distinct_paths_erase_nothing_and_block_no_learning) {
  forget_all();
  teach("GET /products/%d", 20, 30 * MS);
  teach("GET /report", 8, 500 * MS);
  teach("GET /%d", 1000000, MS);
  CHECK(costs_about("GET /products/%d", 30 * MS) && costs_about("GET /report", 500 * MS));
  teach("GET /new/%d", 20, 70 * MS);
  CHECK(costs_about("GET /new/%d", 70 * MS));
}

TEST(what_nobody_asks_for_any_more_gives_up_its_place) {
  forget_all();
  teach("GET /report", 100, 500 * MS);
  now += 24 * 3600 * ONC_SECOND;
  teach("GET /%d", 100000, MS);
  CHECK(costs_about("GET /report", MS));
}
