/* The scoreboard, as its readers see it while workers come and go. */
#include <pthread.h>

#include "scoreboard/metrics.h"
#include "support/check.h"

TEST(a_slot_shows_nothing_of_its_last_worker_but_totals) {
  onc_shared_state shared;
  CHECK(onc_shared_state_create(&shared));
  onc_slot *slot = &shared.scores->slots[onc_scoreboard_claim(shared.scores)];
  memset(&slot->gauges, 1, offsetof(onc_gauges, sees_gvl));
  onc_count(&slot->totals.abandoned, 3);
  onc_scoreboard_free(shared.scores, 0);

  const onc_gauges *gauges = &slot->gauges;
  CHECK_EQ(gauges->queued | gauges->queued_peak | gauges->threads | gauges->busy | gauges->exempt, 0);
  CHECK_EQ(gauges->ceiling | gauges->overdue | gauges->saturation | gauges->memory | gauges->stuck, 0);
  CHECK_EQ(slot->totals.abandoned, 3);
  onc_shared_state_destroy(&shared);
}

static atomic_bool done;

static void *come_and_go(void *argument) {
  onc_slot *slot = argument;
  while (!done) slot->state = slot->state == ONC_SLOT_SERVING ? ONC_SLOT_LEAVING : ONC_SLOT_SERVING;
  return NULL;
}

static int occurrences(onc_slice text, const char *part) {
  int count = 0;
  while (text.len > 0) {
    onc_slice line = onc_slice_split(&text, '\n');
    count += onc_slice_equals(onc_slice_take(&line, strlen(part)), onc_slice_of(part));
  }
  return count;
}

TEST(metrics_have_one_series_for_a_worker_and_its_successor) {
  onc_shared_state shared;
  CHECK(onc_shared_state_create(&shared));
  for (int i = 0; i < 2; i++)
    shared.scores->slots[onc_scoreboard_claim(shared.scores)].state = ONC_SLOT_SERVING;
  pthread_t predecessor;
  pthread_create(&predecessor, NULL, come_and_go, &shared.scores->slots[0]);
  int series = 1;
  for (int scrape = 0; scrape < 200 && series == 1; scrape++) {
    onc_buffer text = {0};
    onc_metrics_write(&text, shared.scores);
    series = occurrences(onc_buffer_slice(&text), "oncilla_worker_memory_bytes{");
    onc_buffer_destroy(&text);
  }
  CHECK_EQ(series, 1);
  done = true;
  pthread_join(predecessor, NULL);
  onc_shared_state_destroy(&shared);
}

TEST(a_shared_text_is_cut_between_characters_and_quoted) {
  static onc_shared_text text;
  onc_buffer in = {0}, out = {0};
  ONC_APPEND(&in, "a");
  while (in.len <= ONC_TEXT_ROOM) ONC_APPEND(&in, "\xC3\xA9");
  onc_shared_text_write(&text, onc_buffer_slice(&in));
  onc_shared_text_read(&text, &out);
  CHECK_EQ(out.len, ONC_TEXT_ROOM - 1);

  onc_buffer_clear(&out);
  onc_shared_text_write(&text, ONC_LITERAL("\"\\\n"));
  onc_shared_text_quote(&text, &out);
  CHECK_BYTES(onc_buffer_slice(&out), "\"\\\"\\\\\\n\"");
  onc_buffer_destroy(&in);
  onc_buffer_destroy(&out);
}
