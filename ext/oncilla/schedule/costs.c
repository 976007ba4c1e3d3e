#include "schedule/costs.h"

#include <math.h>

#define LONGEST_FORMAT 12
/* A cost is kept as its logarithm, whose mean a cold start or a collection cannot carry far. */
#define LEVELS_PER_DOUBLING 256
/* A lesson counts for a half at first, and for an eighth after so many. */
#define FIRST_LESSONS 4
#define HOUR (3600 * ONC_SECOND)
#define HOURS 4096
#define MOST_PATTERNS ((2U << ONC_KEY_SEGMENTS) + 2)

typedef union {
  uint64_t word;
  struct {
    unsigned tag : 32, hour : 12, level : 13, uses : 7;
  } is;
} entry;

_Static_assert(sizeof(entry) == sizeof(uint64_t), "an entry must be one atomic word");
#define MOST_USES 127
#define MOST_LEVEL 8191

typedef struct {
  uint64_t hash;
  unsigned exactness;
} pattern;

static uint64_t mix(uint64_t hash) {
  hash = (hash ^ hash >> 30) * 0xBF58476D1CE4E5B9U;
  hash = (hash ^ hash >> 27) * 0x94D049BB133111EBU;
  return hash ^ hash >> 31;
}

static uint64_t hash_on(uint64_t hash, onc_slice text) {
  for (size_t i = 0; i < text.len; i++) hash = (hash ^ (unsigned char)text.bytes[i]) * 0x100000001B3U;
  return mix(hash + 1);
}

static onc_slice format_of(onc_slice segment) {
  size_t dot = segment.len;
  while (dot > 0 && segment.len - dot < LONGEST_FORMAT && segment.bytes[dot - 1] != '.') dot--;
  return dot > 0 && segment.bytes[dot - 1] == '.' ? (onc_slice){segment.bytes + dot, segment.len - dot}
                                                  : (onc_slice){0};
}

void onc_cost_key_init(onc_cost_key *key, uint64_t seed, onc_slice method, onc_slice path, onc_slice query) {
  uint64_t verb = hash_on(seed, method), count = 0;
  *key = (onc_cost_key){.seed = seed, .whole = hash_on(hash_on(verb, path), query)};
  onc_slice last = {0};
  while (path.len > 0) {
    onc_slice segment = onc_slice_split(&path, '/');
    if (segment.len == 0) continue;
    if (count++ < ONC_KEY_SEGMENTS) key->segment_count++;
    key->segments[key->segment_count - 1] = hash_on(seed + key->segment_count, last = segment);
  }
  key->shape = hash_on(verb + count, format_of(last));
  while (query.len > 0) {
    onc_slice parameter = onc_slice_split(&query, '&');
    key->query_names += hash_on(seed, onc_slice_split(&parameter, '='));
  }
}

/* A segment says more than the names in a query. The last pattern fits every request. */
static size_t patterns_of(const onc_cost_key *key, pattern patterns[MOST_PATTERNS]) {
  size_t count = 1;
  patterns[0] = (pattern){key->shape, 1};
  for (unsigned part = 0; part < key->segment_count + (key->query_names != 0); part++, count *= 2) {
    bool segment = part < key->segment_count;
    for (size_t i = 0; i < count; i++)
      patterns[count + i] =
          (pattern){mix(patterns[i].hash + (segment ? key->segments[part] : key->query_names)),
                    patterns[i].exactness + 1 + segment};
  }
  patterns[count] = (pattern){key->whole, patterns[count - 1].exactness + 1};
  patterns[count + 1] = (pattern){mix(key->seed + 1), 0};
  return count + 2;
}

static entry load(const _Atomic uint64_t *word) {
  return (entry){atomic_load_explicit(word, memory_order_relaxed)};
}

static void store(_Atomic uint64_t *word, entry value) {
  atomic_store_explicit(word, value.word, memory_order_relaxed);
}

/* Returns its way, or -1. */
static int find(const _Atomic uint64_t *bucket, uint64_t hash, entry *found) {
  for (int way = 0; way < ONC_COST_WAYS; way++) {
    *found = load(&bucket[way]);
    if (found->is.uses > 0 && found->is.tag == hash >> 32) return way;
  }
  return -1;
}

static int level_of(onc_time cost) {
  if (cost <= ONC_LEAST_COST) return 0;
  return (int)fmin(LEVELS_PER_DOUBLING * log2((double)cost / (double)ONC_LEAST_COST), MOST_LEVEL);
}

static onc_time cost_of(unsigned level) {
  return level == 0 ? ONC_LEAST_COST
                    : (onc_time)((double)ONC_LEAST_COST * exp2((double)level / LEVELS_PER_DOUBLING));
}

onc_estimate onc_costs_estimate(const onc_costs *costs, const onc_cost_key *key) {
  entry found, best = {0};
  if (find(costs->entries[key->whole % ONC_COST_BUCKETS], key->whole, &found) >= 0)
    return (onc_estimate){cost_of(found.is.level), key->whole};
  pattern patterns[MOST_PATTERNS], source = {0};
  for (size_t i = patterns_of(key, patterns); i-- > 0;) {
    if (patterns[i].exactness < source.exactness) continue;
    if (find(costs->entries[patterns[i].hash % ONC_COST_BUCKETS], patterns[i].hash, &found) < 0) continue;
    if (patterns[i].exactness == source.exactness && found.is.uses <= best.is.uses) continue;
    best = found;
    source = patterns[i];
  }
  return (onc_estimate){cost_of(best.is.level), source.hash};
}

/* It halves with each hour in which the entry is not used. */
static unsigned worth(entry held, unsigned hour) {
  unsigned age = (hour - held.is.hour) % HOURS;
  return age < 8 ? (unsigned)held.is.uses >> age : 0;
}

/* Where all are in use, the least used is worn down, and one way is soon free for newcomers again. */
static void insert(_Atomic uint64_t *bucket, entry newcomer) {
  int least = 0;
  for (int way = 1; way < ONC_COST_WAYS; way++)
    if (worth(load(&bucket[way]), newcomer.is.hour) < worth(load(&bucket[least]), newcomer.is.hour))
      least = way;
  entry worn = load(&bucket[least]);
  bool stays = worth(worn, newcomer.is.hour) > 1;
  if (stays) worn.is.uses--;
  store(&bucket[least], stays ? worn : newcomer);
}

/* Other cores read these lines of memory, so an entry is written only for a change. */
void onc_costs_learn(onc_costs *costs, const onc_cost_key *key, onc_estimate expected, onc_time cost,
                     onc_time now) {
  int level = level_of(cost), first_level = expected.pattern ? (level_of(expected.cost) + level) / 2 : level;
  unsigned hour = (unsigned)(now / HOUR % HOURS);
  pattern patterns[MOST_PATTERNS];
  for (size_t i = patterns_of(key, patterns); i-- > 0;) {
    _Atomic uint64_t *bucket = costs->entries[patterns[i].hash % ONC_COST_BUCKETS];
    entry before;
    int way = find(bucket, patterns[i].hash, &before);
    if (way < 0) {
      insert(bucket, (entry){.is = {(unsigned)(patterns[i].hash >> 32), hour, (unsigned)first_level, 1}});
      continue;
    }
    int weight = before.is.uses < FIRST_LESSONS ? 2 : 8;
    entry after = before;
    after.is.level = (unsigned)((before.is.level * (weight - 1) + level) / weight);
    after.is.hour = hour;
    after.is.uses += after.is.uses < MOST_USES;
    if (after.word != before.word) store(&bucket[way], after);
  }
}
