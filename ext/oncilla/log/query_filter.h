/* Hides the values of query parameters whose names look secret. */
#ifndef ONC_LOG_QUERY_FILTER_H
#define ONC_LOG_QUERY_FILTER_H

#include "base/buffer.h"

/* Each of `words` is followed by a newline. They are looked for in each name, which is decoded, in lowercase,
 * with an underscore for any character but a letter or digit, and with one more at each end. */
void onc_query_filter(onc_buffer *out, onc_slice query, onc_slice words);

#endif
