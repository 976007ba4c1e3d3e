/* When a worker gives memory back. */
#include "engine/trimming.h"
#include "support/check.h"

#define IDLE_AFTER (5 * ONC_SECOND)

/* Samples each second, and returns how often it trimmed. */
static int pass(onc_trimming *trimming, onc_trimming_sample *sample, int seconds, uint64_t requests_each) {
  int trims = 0;
  for (int i = 0; i < seconds; i++) {
    sample->now += ONC_SECOND;
    sample->requests += requests_each;
    trims += onc_trimming_due(trimming, *sample, IDLE_AFTER);
  }
  return trims;
}

TEST(once_in_each_idle_spell_and_never_under_load) {
  onc_trimming trimming = {0};
  onc_trimming_sample sample = {.free = true};
  CHECK_EQ(pass(&trimming, &sample, 60, 0), 0);
  for (int spell = 0; spell < 2; spell++) {
    CHECK_EQ(pass(&trimming, &sample, 60, 1), 0);
    CHECK_EQ(pass(&trimming, &sample, 4, 0), 0);
    CHECK_EQ(pass(&trimming, &sample, 60, 0), 1);
  }
}

TEST(not_while_a_long_request_computes) {
  onc_trimming trimming = {0};
  onc_trimming_sample sample = {.requests = 1};
  CHECK_EQ(pass(&trimming, &sample, 60, 0), 0);
}

TEST(at_once_on_passing_the_memory_limit) {
  onc_trimming trimming = {0};
  onc_trimming_sample sample = {.passed_limit = true};
  CHECK_EQ(pass(&trimming, &sample, 2, 1), 2);
}

TEST(for_a_while_after_many_threads_have_ended) {
  onc_trimming trimming = {0};
  onc_trimming_sample sample = {.free = true, .threads = 500};
  CHECK_EQ(pass(&trimming, &sample, 10, 1), 0);
  sample.threads = 5;
  CHECK_EQ(pass(&trimming, &sample, 600, 1), 19);
}
