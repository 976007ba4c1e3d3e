/* A quick hash for tables. Give it a seed that clients cannot know, so that they cannot aim for collisions.
 */
#ifndef ONC_BASE_HASH_H
#define ONC_BASE_HASH_H

#include <stdint.h>

#include "base/slice.h"

static inline uint64_t onc_mix(uint64_t value) {
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9U;
  value = (value ^ value >> 27) * 0x94D049BB133111EBU;
  return value ^ value >> 31;
}

static inline uint64_t onc_hash(uint64_t seed, onc_slice bytes) {
  uint64_t hash = onc_mix(seed + bytes.len);
  while (bytes.len > 0) {
    uint64_t word = 0;
    onc_slice part = onc_slice_take(&bytes, sizeof word);
    memcpy(&word, part.bytes, part.len);
    hash = onc_mix(hash ^ word);
  }
  return hash;
}

#endif
