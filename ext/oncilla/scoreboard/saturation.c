#include "scoreboard/saturation.h"

void onc_saturation_add(onc_saturation *saturation, onc_slot *slot, onc_saturation_sample sample) {
  size_t count = saturation->samples++;
  if (count > 0) {
    onc_saturation_sample last = saturation->window[(count - 1) % ONC_SATURATION_WINDOW];
    onc_saturation_sample first =
        saturation->window[count < ONC_SATURATION_WINDOW ? 0 : count % ONC_SATURATION_WINDOW];
    onc_count_time(&slot->totals.saturated_microseconds, onc_later(sample.saturated - last.saturated, 0));
    onc_time thousandths = (sample.saturated - first.saturated) / ((sample.at - first.at) / 1000);
    atomic_store(&slot->gauges.saturation, (uint32_t)onc_later(onc_sooner(thousandths, 1000), 0));
  }
  saturation->window[count % ONC_SATURATION_WINDOW] = sample;
}
