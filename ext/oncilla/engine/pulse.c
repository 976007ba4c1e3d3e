#include "engine/pulse.h"

#include "engine/state.h"
#include "io/resident.h"

#define INTERVAL (500 * ONC_MILLISECOND)

static void publish_saturation(onc_pulse *pulse, onc_slot *slot, onc_beat beat) {
  if (pulse->beats > 0) {
    onc_beat last = pulse->history[(pulse->beats - 1) % ONC_PULSE_HISTORY];
    onc_beat first = pulse->history[pulse->beats < ONC_PULSE_HISTORY ? 0 : pulse->beats % ONC_PULSE_HISTORY];
    onc_count_time(&slot->totals.saturated_microseconds, onc_later(beat.saturated - last.saturated, 0));
    onc_time thousandths = (beat.saturated - first.saturated) / ((beat.at - first.at) / 1000);
    atomic_store(&slot->vitals.saturation, (uint32_t)onc_later(onc_sooner(thousandths, 1000), 0));
  }
  pulse->history[pulse->beats++ % ONC_PULSE_HISTORY] = beat;
}

void onc_pulse_advance(onc_engine *engine) {
  onc_pulse *pulse = &engine->pulse;
  if (engine->now < pulse->due) return;
  pulse->due = engine->now + INTERVAL;
  onc_beat beat = {engine->now, onc_dispatcher_saturated_time(&engine->dispatcher, engine->now)};
  publish_saturation(pulse, engine->slot, beat);
  uint64_t memory = onc_resident_size();
  if (memory > 0) atomic_store(&engine->slot->vitals.memory, memory);
  onc_dispatcher_call_roll(&engine->dispatcher);
  onc_warden_reclaim_thread(engine);
  onc_warden_stuck(engine);
}
