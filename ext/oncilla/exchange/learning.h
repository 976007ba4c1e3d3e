/* How the thread that answers a request teaches the cache. Only while its state is ONC_CACHE_WANTED. */
#ifndef ONC_EXCHANGE_LEARNING_H
#define ONC_EXCHANGE_LEARNING_H

#include "exchange/exchange.h"

typedef struct {
  int status;
  onc_slice lines, vary;
  onc_coding_scope scope;
  onc_time age, lifetime;
  onc_slice body; /* With NULL for bytes, it is the file as it stands. */
  onc_slice path; /* Of the file that it came from, or empty. */
  int fd;         /* Of that file. Borrowed. */
} onc_lesson;

/* The caller has judged that any client may have this response. */
void onc_learn(onc_exchange *exchange, const onc_lesson *lesson);
/* Lets those that wait for this response go to the app. */
void onc_learn_nothing(onc_exchange *exchange);

#endif
