/* Which waiter each Ruby thread has, for a reader without the GVL.
 *
 * Ruby's thread-specific storage cannot serve, since it is reached through the Thread object. Compaction
 * locks pages of the heap, and a thread that touches one without the GVL repairs it beside the running
 * collector. So this compares the Thread's address, and never follows it. */
#include "ruby/binding.h"

#define BUCKETS 251

/* Written with the GVL. An entry is reused and never freed, so readers need no lock. */
typedef struct entry {
  _Atomic VALUE thread; /* Qfalse while it is unused. */
  onc_waiter *_Atomic waiter;
  struct entry *next;
} entry;

static entry *_Atomic buckets[BUCKETS];

static entry *find(entry *first, VALUE thread) {
  while (first && first->thread != thread) first = first->next;
  return first;
}

static entry *add_entry(entry *_Atomic *bucket) {
  entry *added = ZALLOC(entry);
  rb_gc_register_address((VALUE *)&added->thread); /* This keeps the Thread where it is. */
  added->next = *bucket;
  *bucket = added;
  return added;
}

onc_waiter *onc_rb_waiter_of(VALUE thread) {
  const entry *found = find(buckets[thread % BUCKETS], thread);
  return found ? found->waiter : NULL;
}

void onc_rb_map_thread(VALUE thread, onc_waiter *waiter) {
  if (onc_rb_waiter_of(thread) == waiter) return;
  entry *_Atomic *bucket = &buckets[thread % BUCKETS];
  entry *own = find(*bucket, thread);
  if (!own) own = find(*bucket, Qfalse);
  if (!own) own = add_entry(bucket);
  own->waiter = waiter;
  own->thread = waiter ? thread : Qfalse;
}
