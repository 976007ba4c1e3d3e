#include "log/route.h"
#include "support/check.h"

static void check_folds(const char *const pairs[][2], size_t count) {
  for (size_t i = 0; i < count; i++) {
    onc_buffer route = {0};
    onc_route_fold(&route, onc_slice_of(pairs[i][0]));
    CHECK_BYTES(onc_buffer_slice(&route), pairs[i][1] ? pairs[i][1] : pairs[i][0]);
    onc_buffer_destroy(&route);
  }
}

TEST(folds_what_names_one_thing) {
  static const char *const pairs[][2] = {
      {"/posts/12", "/posts/:id"},
      {"/posts/12.json", "/posts/:id.json"},
      {"/posts/12-a-title/comments/3/", "/posts/:id/comments/:id/"},
      {"/orders/0b6f3c1e-8d0a-4c55-9d3e-2f1a7b9c4d10", "/orders/:id"},
      {"/assets/app-9f86d081884c.css", "/assets/:id.css"},
      {"/users/ann@example.com", "/users/:id"},
      {"/users/ann%40example.com/edit", "/users/:id/edit"},
      {"/reset/abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQ", "/reset/:id"},
  };
  check_folds(pairs, ONC_COUNT(pairs));
}

TEST(keeps_words) {
  static const char *const pairs[][2] = {{"/", NULL},        {"*", NULL},
                                         {"//a//", NULL},    {"/api/v2/oauth2/token", NULL},
                                         {"/2fa", NULL},     {"/.well-known/security.txt", NULL},
                                         {"/a./.b/..", NULL}};
  check_folds(pairs, ONC_COUNT(pairs));
}
